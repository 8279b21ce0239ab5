package devicetext

import (
	"slices"
	"strings"
)

// declaration is one function, type or variable outside any other.
type declaration struct{ tokens []token }

// declarations splits tokens at namespace scope.
func declarations(tokens []token) []*declaration {
	var all []*declaration
	start := 0
	depth := 0
	for i, t := range tokens {
		current := declaration{tokens[start : i+1]}
		ends := false
		switch t.text {
		case "{":
			if depth == 0 && current.opensScope() {
				start = i + 1
			} else {
				depth++
			}
		case "}":
			if depth == 0 {
				start = i + 1
				break
			}
			depth--
			if depth == 0 {
				// A type's body is followed by more, and so are braces among a function's parameters.
				ends = current.isFunction() && i+1 < len(tokens) && !slices.Contains([]string{",", ")", "{"}, tokens[i+1].text)
			}
		case ";":
			ends = depth == 0
		}
		if ends {
			all = append(all, &declaration{current.tokens})
			start = i + 1
		}
	}
	if start < len(tokens) {
		all = append(all, &declaration{tokens[start:]})
	}
	return all
}

// opensScope reports whether the tokens, which end in a brace, are the head of a namespace or of extern "C".
func (d *declaration) opensScope() bool {
	return d.has("namespace") || d.text(len(d.tokens)-3) == "extern"
}

func (d *declaration) text(i int) string {
	if i < 0 || i >= len(d.tokens) {
		return ""
	}
	return d.tokens[i].text
}

func (d *declaration) has(text string) bool {
	return slices.ContainsFunc(d.tokens, func(t token) bool { return t.text == text })
}

// outline returns the declaration up to its initialiser, without attributes, template parameters, and what stands
// between brackets. The opening brackets stay.
func (d *declaration) outline() *declaration {
	var kept []token
	for i := 0; i < len(d.tokens); i++ {
		switch t := d.tokens[i]; t.text {
		case "__attribute__", "__declspec", "alignas", "decltype", "template":
			if next := d.text(i + 1); next == "(" || next == "<" {
				i = d.closing(i + 1)
			}
		case "(", "[", "{":
			kept = append(kept, t)
			i = d.closing(i)
		case "=":
			kept = append(kept, t)
			if !(&declaration{kept}).has("operator") {
				return &declaration{kept}
			}
		default:
			kept = append(kept, t)
		}
	}
	return &declaration{kept}
}

// closing returns the index of the bracket that matches the one at open, or the last index.
func (d *declaration) closing(open int) int {
	opener := d.text(open)
	closer := map[string]string{"(": ")", "[": "]", "{": "}", "<": ">"}[opener]
	for i := open + 1; i < len(d.tokens); i++ {
		if text := d.text(i); text == closer {
			return i
		} else if text == opener || text == "(" {
			i = d.closing(i)
		}
	}
	return len(d.tokens) - 1
}

func (d *declaration) isFunction() bool {
	outline := d.outline()
	return outline.has("(") && !outline.has("typedef")
}

// names returns what the declaration may introduce. A name too many only widens the check.
func (d *declaration) names() []string {
	var names []string
	outline := d.outline()
	for i, t := range outline.tokens {
		tagged := slices.Contains([]string{"struct", "class", "union", "enum"}, outline.text(i-1)) && !d.isFunction()
		if t.isName && (tagged || slices.Contains([]string{"(", "[", "{", "=", ";"}, outline.text(i+1))) {
			names = append(names, t.text)
		}
	}
	if outline.has("enum") && outline.has("{") && !d.isFunction() {
		for i, t := range d.tokens {
			if t.isName && (d.text(i-1) == "{" || d.text(i-1) == ",") {
				names = append(names, t.text)
			}
		}
	}
	// In "typedef void (*f)()" and "enum e : int {", a keyword stands where a name would.
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(keywords, name) })
}

var keywords = strings.Fields(
	"void bool char short int long float double unsigned const struct class union enum operator",
)

func (d *declaration) String() string {
	if names := d.names(); len(names) > 0 {
		return names[0]
	}
	return "device code"
}
