package yamlfile

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/charmap"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

var (
	// YAML gives a leading > or * another meaning, but nobody who types >=0.24 or */cuda means that.
	unquotedPattern = regexp.MustCompile(
		`^( *(?:- +[\w-]+: +|- +|[\w-]+: +))(>(?:=| *v?\d)[^#']*?|\*|\*[\w-]*[/*.][^\s#']*)(\s+#.*)?$`,
	)
	blockPattern  = regexp.MustCompile(`^( *(?:- +)??)(?:-|[\w-]+:) +[|>][+-]?(\s+#.*)?$`)
	lineEnds      = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	invisible     = strings.NewReplacer("\ufeff", "", "\u200b", "", "\x1a", "")
	plainSpaces   = strings.NewReplacer(":\u00a0", ": ", "-\u00a0", "- ", ",\u00a0", ", ")
	indentPattern = regexp.MustCompile(`^[\s\x{a0}]+`)
)

// parse returns the file's one document, or nil if it has none.
func parse(name string, data []byte) (ast.Node, error) {
	text := string(toUTF8(data))
	if strings.Contains(text, "\x00") {
		return nil, fault.Inputf("%s: this is not a text file; save it as UTF-8", name)
	}
	lines := tidyLines(text)
	tokens := lexer.Tokenize(strings.Join(lines, "\n") + "\n")
	if err := checkBounds(name, tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		at := Position{name, min(max(syntax.GetToken().Position.Line, 1), len(lines))}
		return nil, at.Errorf("%s; %s", syntax.GetMessage(), syntaxRemedy(lines[at.Line-1]))
	} else if err != nil {
		return nil, fault.Inputf("%s: %w", name, err)
	}
	var root ast.Node
	for _, document := range file.Docs {
		if body := document.Body; body != nil && body.Type() != ast.DirectiveType && body.Type() != ast.NullType {
			if root != nil {
				return nil, Position{name, lineOf(body)}.Errorf("a second document starts here; remove the --- above it")
			}
			root = body
		}
	}
	return root, nil
}

// toUTF8 also reads UTF-16 without a mark and Windows-1252, because released versions do.
func toUTF8(data []byte) []byte {
	if zero := bytes.IndexByte(data, 0); zero == 0 || zero == 1 {
		data = append([]byte([]string{"\xfe\xff", "\xff\xfe"}[zero]), data...)
	}
	data = base.Text(data)
	if !utf8.Valid(data) {
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	return data
}

// tidyLines mends what editors and web pages do to a file, and keeps every line's number.
func tidyLines(text string) []string {
	lines := strings.Split(invisible.Replace(lineEnds.Replace(text)), "\n")
	// A tab's width is known only where no line is indented with spaces.
	tab := "    "
	if strings.Contains("\n"+text, "\n ") {
		tab = "\t"
	}
	indent := strings.NewReplacer("\u00a0", " ", "\t", tab)
	// Lines indented further than this are a block of free text.
	blockIndent := -1
	for i, line := range lines {
		if strings.HasPrefix(line, "```") {
			line = ""
		}
		line = indentPattern.ReplaceAllStringFunc(strings.TrimRight(line, " \t\u00a0"), indent.Replace)
		if blockIndent < 0 || line != "" && len(indentPattern.FindString(line)) <= blockIndent {
			line = unquotedPattern.ReplaceAllString(plainSpaces.Replace(line), "$1'$2'$3")
			blockIndent = -1
			if start := blockPattern.FindStringSubmatch(line); start != nil {
				blockIndent = len(start[1])
			}
		}
		lines[i] = line
	}
	return lines
}

func syntaxRemedy(line string) string {
	switch {
	case strings.Contains(indentPattern.FindString(line), "\t"):
		return "indent with spaces, not tabs"
	case strings.Contains(line, `\`) && strings.Contains(line, `"`):
		return "put a value that holds a backslash in 'single quotes'"
	default:
		return "check the indentation, and quote a value that holds \": \" or starts with a sign"
	}
}

func lineOf(node ast.Node) int {
	if token := node.GetToken(); token != nil && token.Position != nil {
		return token.Position.Line
	}
	return 1
}
