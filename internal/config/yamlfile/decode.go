package yamlfile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

const maxMistakes = 10

type decoder struct {
	file     string
	anchors  map[*ast.AliasNode]ast.Node
	values   int
	failures int
	mistakes []error
}

func (d *decoder) failf(node ast.Node, format string, args ...any) {
	d.failures++
	err := Position{d.file, lineOf(node)}.Errorf(format, args...)
	if d.values <= MaxValues && len(d.mistakes) < maxMistakes &&
		!slices.ContainsFunc(d.mistakes, func(e error) bool { return e.Error() == err.Error() }) {
		d.mistakes = append(d.mistakes, err)
	}
}

func (d *decoder) decode(node ast.Node, out reflect.Value, k key) {
	node = d.resolve(node)
	if node == nil {
		return
	}
	if out.Kind() == reflect.Pointer {
		out.Set(reflect.New(out.Type().Elem()))
		out = out.Elem()
	}
	before := d.failures
	target := out.Addr().Interface()
	_, readsText := target.(encoding.TextUnmarshaler)
	lister, readsList := target.(Lister)
	switch {
	case readsList && node.Type() == ast.SequenceType:
		var items []string
		d.decodeList(node, reflect.ValueOf(&items).Elem(), k)
		if err := lister.UnmarshalList(items); err != nil && d.failures == before {
			d.failf(node, "%w", err)
		}
	case readsText:
		d.decodeSingle(node, out, k)
	case out.Kind() == reflect.Struct:
		d.decodeStruct(node, out, k)
	case out.Kind() == reflect.Map:
		d.decodeMap(node, out, k)
	case out.Kind() == reflect.Slice:
		d.decodeList(node, out, k)
	default:
		d.decodeSingle(node, out, k)
	}
	if d.failures == before {
		d.finish(node, out)
	}
}

func (d *decoder) finish(node ast.Node, out reflect.Value) {
	if placed, ok := out.Addr().Interface().(interface{ place(Position) }); ok {
		placed.place(Position{d.file, lineOf(node)})
	}
	if checker, ok := out.Addr().Interface().(Checker); ok {
		if err := checker.Check(); err != nil {
			d.failf(node, "%w", err)
		}
	}
}

func (d *decoder) decodeStruct(node ast.Node, out reflect.Value, parent key) {
	keys := keysOf(out.Type())
	names := namesOf(keys)
	pairs, ok := d.pairsOf(node)
	if !ok {
		d.failf(node, "%s takes `key: value` lines, not %s; its keys are %s",
			parent.name, describe(node), strings.Join(names, ", "))
		return
	}
	if !d.knowsFormat(pairs, keys) {
		return
	}
	before := d.failures
	seen := map[int]ast.Node{}
	for _, p := range pairs {
		i := slices.IndexFunc(names, spelledAs(p.name))
		switch {
		case i < 0 && isForeign(p.name), seen[i] != nil && p.merged:
		case i < 0:
			d.failf(p.key, "unknown key %q; did you mean %q?", p.name, base.Nearest(p.name, names))
		case seen[i] != nil:
			d.failf(p.key, "%s is already set on line %d; keep one of the two", names[i], lineOf(seen[i]))
		default:
			seen[i] = p.key
			d.decode(p.value, out.FieldByIndex(keys[i].index), keys[i])
		}
	}
	if d.failures > before {
		return
	}
	for _, k := range keys {
		field := out.FieldByIndex(k.index)
		if k.required && (field.IsZero() || field.Kind() == reflect.String && strings.TrimSpace(field.String()) == "") {
			d.failf(node, "%s needs the key %q, with a value", parent.name, k.name)
		}
	}
}

// knowsFormat refuses a newer file before its new keys are taken for mistakes.
func (d *decoder) knowsFormat(pairs []pair, keys []key) bool {
	for _, k := range keys {
		i := slices.IndexFunc(pairs, func(p pair) bool { return spelledAs(p.name)(k.name) })
		if k.newest == 0 || i < 0 {
			continue
		}
		text, given := textOf(d.resolve(pairs[i].value))
		switch version, err := strconv.ParseFloat(strings.TrimSpace(text), 64); {
		case given && (err != nil || version < 1):
			d.failf(pairs[i].key, "%s is %q; write %d", k.name, text, k.newest)
			return false
		case version > float64(k.newest):
			d.failf(pairs[i].key, "the file has %s %s, and this ggmlpack reads up to %d; install a newer ggmlpack",
				k.name, text, k.newest)
			return false
		}
	}
	return true
}

func (d *decoder) decodeMap(node ast.Node, out reflect.Value, k key) {
	if out.IsNil() {
		out.Set(reflect.MakeMap(out.Type()))
	}
	seen := map[any]ast.Node{}
	// People often put a dash before each pair, or write NAME=value as on a command line.
	for _, item := range d.itemsOf(node) {
		pairs, isMap := d.pairsOf(item)
		text, _ := textOf(item)
		if name, value, assigns := strings.Cut(text, "="); !isMap && assigns {
			pairs = []pair{{name: strings.TrimSpace(name), key: item, value: withText(item, value)}}
		} else if !isMap {
			d.failf(item, "%s takes `name: value` lines, not %s", k.name, describe(item))
		}
		for _, p := range pairs {
			name := reflect.New(out.Type().Key()).Elem()
			if err := setText(name, p.name, key{name: k.name}); err != nil {
				d.failf(p.key, "%w", err)
			} else if earlier := seen[name.Interface()]; earlier == nil {
				seen[name.Interface()] = p.key
				value := reflect.New(out.Type().Elem()).Elem()
				inner := k
				inner.name = p.name
				d.decode(p.value, value, inner)
				out.SetMapIndex(name, value)
			} else if !p.merged {
				d.failf(p.key, "%s is already set on line %d; keep one of the two", p.name, lineOf(earlier))
			}
		}
	}
}

func (d *decoder) decodeList(node ast.Node, out reflect.Value, k key) {
	out.SetZero()
	for _, item := range d.itemsOf(node) {
		parts := []ast.Node{item}
		if text, ok := textOf(item); ok && k.split != "" {
			parts = nil
			for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(k.split, r) }) {
				parts = append(parts, withText(item, part))
			}
		}
		for _, part := range parts {
			value := reflect.New(out.Type().Elem()).Elem()
			d.decode(part, value, k)
			out.Set(reflect.Append(out, value))
		}
	}
}

// withText returns a single value on the line of node.
func withText(node ast.Node, text string) ast.Node {
	return &ast.StringNode{BaseNode: &ast.BaseNode{}, Token: node.GetToken(), Value: strings.TrimSpace(text)}
}

func (d *decoder) decodeSingle(node ast.Node, out reflect.Value, k key) {
	text, ok := textOf(node)
	if items := d.itemsOf(node); !ok && len(items) == 1 {
		text, ok = textOf(items[0])
	}
	if !ok {
		d.failf(node, "%s takes a single value, not %s; put it in quotes if it is text", k.name, describe(node))
	} else if err := setText(out, text, k); err != nil {
		d.failf(node, "%w", err)
	}
}

func setText(out reflect.Value, text string, k key) error {
	if reader, ok := out.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return reader.UnmarshalText([]byte(text))
	}
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case len(k.enum) > 0:
		i := slices.IndexFunc(k.enum, spelledAs(word))
		if i < 0 {
			return fmt.Errorf("unknown %s %q; did you mean %q?", k.name, text, base.Nearest(word, k.enum))
		}
		out.SetString(k.enum[i])
	case out.Kind() == reflect.Bool:
		words := []string{"true", "false", "yes", "no", "on", "off", "y", "n", "1", "0"}
		i := slices.Index(words, word)
		if i < 0 {
			return fmt.Errorf("%s takes true or false, not %q", k.name, text)
		}
		out.SetBool(i%2 == 0)
	case out.CanInt():
		number, err := strconv.ParseInt(strings.TrimSuffix(word, ".0"), 10, out.Type().Bits())
		if err != nil {
			return fmt.Errorf("%s takes a whole number, not %q", k.name, text)
		}
		out.SetInt(number)
	default:
		out.SetString(text)
	}
	return nil
}
