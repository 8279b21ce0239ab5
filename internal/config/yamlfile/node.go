package yamlfile

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// bytesPerValue makes a long text count as many values, since aliases can repeat it.
const bytesPerValue = 100

type visitor func(ast.Node) bool

func (v visitor) Visit(node ast.Node) ast.Visitor {
	if node == nil || !v(node) {
		return nil
	}
	return v
}

// bindAnchors ties each alias to the last anchor of its name that ended before it, so none can hold itself.
func (d *decoder) bindAnchors(root ast.Node) {
	defined := map[string]ast.Node{}
	var visit visitor
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AnchorNode:
			ast.Walk(visit, node.Value)
			defined[node.Name.GetToken().Value] = node.Value
			return false
		case *ast.AliasNode:
			name := node.Value.GetToken().Value
			if target, ok := defined[name]; ok {
				d.anchors[node] = target
			} else if !strings.ContainsAny(name, "/*.") {
				d.failf(node, "no anchor &%s stands above *%s; if this is a glob, put it in quotes", name, name)
			}
			return false
		}
		return true
	}
	ast.Walk(visit, root)
}

// resolve sees through anchors, aliases and tags. It returns nil for a missing value.
func (d *decoder) resolve(node ast.Node) ast.Node {
	if d.values > MaxValues {
		return nil
	}
	text, _ := textOf(node)
	d.values += 1 + len(text)/bytesPerValue
	if d.values > MaxValues {
		d.mistakes = append(d.mistakes,
			Position{d.file, 1}.Errorf("the file expands to more than %d values; use fewer aliases", MaxValues))
		return nil
	}
	switch node := node.(type) {
	case *ast.AnchorNode:
		return d.resolve(node.Value)
	case *ast.TagNode:
		return d.resolve(node.Value)
	case *ast.MappingKeyNode:
		return d.resolve(node.Value)
	case *ast.AliasNode:
		if target, ok := d.anchors[node]; ok {
			return d.resolve(target)
		}
	case *ast.NullNode:
		return nil
	}
	return node
}

// textOf returns a single value as it was typed.
func textOf(node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.StringNode:
		return unquote(node.Value), true
	case *ast.LiteralNode:
		return strings.TrimRight(node.Value.Value, "\n"), true
	case *ast.AliasNode:
		return "*" + node.Value.GetToken().Value, true
	case *ast.MappingNode:
		// YAML reads an unquoted placeholder such as {file} as a map.
		if node.IsFlowStyle && len(node.Values) == 1 && node.Values[0].Value.Type() == ast.NullType {
			return "{" + node.Values[0].Key.GetToken().Value + "}", true
		}
	case ast.ScalarNode:
		return node.GetToken().Value, true
	}
	return "", false
}

// unquote drops the curly quotes that word processors put around a whole value.
func unquote(text string) string {
	for _, quotes := range [][2]string{{"“", "”"}, {"‘", "’"}} {
		inner, ok := strings.CutPrefix(text, quotes[0])
		if ok && strings.Index(inner, quotes[1]) == len(inner)-len(quotes[1]) {
			return strings.TrimSuffix(inner, quotes[1])
		}
	}
	return text
}

type pair struct {
	name       string
	key, value ast.Node
	// merged marks a pair from a << key, which yields to one that came before it.
	merged bool
}

// pairsOf lists a map's own pairs, then those it merges in.
func (d *decoder) pairsOf(node ast.Node) (pairs []pair, isMap bool) {
	var values []*ast.MappingValueNode
	switch node := node.(type) {
	case *ast.MappingNode:
		values = node.Values
	case *ast.MappingValueNode:
		values = []*ast.MappingValueNode{node}
	default:
		return nil, false
	}
	var merged []pair
	for _, value := range values {
		if !value.Key.IsMergeKey() {
			name, _ := textOf(d.resolve(value.Key))
			pairs = append(pairs, pair{name: strings.TrimSpace(name), key: value.Key, value: value.Value})
			continue
		}
		for _, item := range d.itemsOf(d.resolve(value.Value)) {
			more, ok := d.pairsOf(item)
			if !ok {
				d.failf(value.Key, "<< takes a map or a list of maps")
			}
			merged = append(merged, more...)
		}
	}
	for i := range merged {
		merged[i].merged = true
	}
	return append(pairs, merged...), true
}

// itemsOf lists a list's items, with lists in it spliced in. Anything else is a list of one.
func (d *decoder) itemsOf(node ast.Node) []ast.Node {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		return slices.DeleteFunc([]ast.Node{node}, func(n ast.Node) bool { return n == nil })
	}
	var items []ast.Node
	for _, item := range list.Values {
		items = append(items, d.itemsOf(d.resolve(item))...)
	}
	return items
}

func describe(node ast.Node) string {
	if text, ok := textOf(node); ok {
		return `"` + text + `"`
	}
	if node.Type() == ast.SequenceType {
		return "a list"
	}
	return "a map"
}
