package yamlfile

import (
	"reflect"
	"strconv"
	"strings"
)

// key is what a struct field's tags say. Reading and the schema both come from it.
type key struct {
	name, doc, split string
	index            []int
	enum             []string
	required         bool
	newest           int64
}

func keysOf(structType reflect.Type) []key {
	var keys []key
	for _, field := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == "" || name == "-" {
			continue
		}
		k := key{
			name:     name,
			index:    field.Index,
			doc:      field.Tag.Get("doc"),
			split:    field.Tag.Get("split"),
			required: field.Tag.Get("required") == "true",
		}
		k.enum = strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
		k.newest, _ = strconv.ParseInt(field.Tag.Get("newest"), 10, 64)
		keys = append(keys, k)
	}
	return keys
}

func namesOf(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// spelledAs reports whether two words differ only in letter case and separators.
func spelledAs(word string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(separators.Replace(word), separators.Replace(other)) }
}

// isForeign knows keys that are there for editors, or to hold anchors.
func isForeign(name string) bool {
	return name == "$schema" || strings.HasPrefix(strings.ToLower(name), "x-")
}
