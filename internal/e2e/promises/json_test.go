package promises

import (
	"cmp"
	"encoding"
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// The keys are taken from the types, since a run on one machine leaves out many, such as those of GPUs.
func TestJSONKeys(t *testing.T) {
	var lines []string
	for command, result := range results {
		lines = append(lines, keyLines(command+" ", reflect.TypeOf(result), nil)...)
	}
	wantAllReleased(t, "json.txt", lines)
}

// keyLines lists each path with the kind of its value. A key that is always printed has a second line that says so.
func keyLines(path string, t reflect.Type, within []reflect.Type) (lines []string) {
	switch {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " string"}
	case t.Kind() == reflect.Pointer:
		return keyLines(path, t.Elem(), within)
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return keyLines(path+"[]", t.Elem(), within)
	case t.Kind() == reflect.Map:
		return keyLines(path+".*", t.Elem(), within)
	case t.ConvertibleTo(reflect.TypeFor[float64]()):
		return []string{path + " number"}
	case t.Kind() != reflect.Struct || slices.Contains(within, t):
		return []string{path + " " + t.Kind().String()}
	}
	within = append(slices.Clone(within), t)
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch key := path + "." + cmp.Or(name, field.Name); {
		case field.Anonymous && name == "":
			lines = append(lines, keyLines(path, field.Type, within)...)
		case field.IsExported() && name != "-":
			lines = append(lines, keyLines(key, field.Type, within)...)
			if !strings.Contains(options, "omit") {
				lines = append(lines, key+" always")
			}
		}
	}
	return lines
}

func TestCommandsPrintTheTypesThatAreRecorded(t *testing.T) {
	t.Chdir(filepath.Dir(testkit.Release(t)))
	for command, args := range map[string]string{
		"audit": "dist", "build": "linux-x64/cpu/x64 --dry-run", "cache prune": "--dry-run", "check": "dist", "devices": "dist",
		"doctor": "linux-x64/cpu", "host": "", "init": "new", "install": "dist lib", "matrix": "linux-x64/cpu", "matrix --github": "linux-x64/cpu",
		"merge": "joined dist", "pack": "dist --out packed", "pick": "dist", "publish": "dist site", "why": "/bin/sh",
	} {
		printed := testkit.Ggmlpack(t, strings.Fields(command+" --json "+args)...).Want(t, 0).Stdout
		result := reflect.New(reflect.TypeOf(results[command])).Interface()
		check(t, json.Unmarshal([]byte(printed), result))
		again, err := json.Marshal(result)
		check(t, err)
		var got, want any
		check(t, cmp.Or(json.Unmarshal([]byte(printed), &got), json.Unmarshal(again, &want)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s does not print a %T:\n%s\n%s", command, result, printed, again)
		}
	}
}
