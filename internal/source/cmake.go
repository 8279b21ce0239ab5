package source

import (
	"iter"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// cmakeCalls yields each command of a script with its name in lower case.
func cmakeCalls(script []byte) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		var command string
		var args []string
		depth := 0
		for rest := string(base.Text(script)); rest != ""; {
			var token string
			token, rest = cmakeToken(rest)
			switch {
			case token == "":
			case token == "(":
				depth++
			case token == ")":
				depth = max(depth-1, 0)
				if depth == 0 && !yield(command, args) {
					return
				}
			case depth == 0:
				command = strings.ToLower(token)
				args = args[:0]
			default:
				args = append(args, strings.Trim(token, `"`))
			}
		}
	}
}

// cmakeToken cuts a parenthesis or an argument from the start of text. Space and comments give an empty token.
func cmakeToken(text string) (token, rest string) {
	if bracket, ok := strings.CutPrefix(strings.TrimPrefix(text, "#"), "["); ok {
		if inside := strings.TrimLeft(bracket, "="); strings.HasPrefix(inside, "[") {
			_, rest, _ = strings.Cut(inside, "]"+bracket[:len(bracket)-len(inside)]+"]")
			return "", rest
		}
	}
	switch text[0] {
	case '#':
		_, rest, _ = strings.Cut(text, "\n")
		return "", rest
	case '(', ')':
		return text[:1], text[1:]
	case ' ', '\t', '\r', '\n':
		return "", text[1:]
	}
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(" \t\r\n()#", c) >= 0:
			return text[:i], text[i:]
		}
	}
	return text, ""
}
