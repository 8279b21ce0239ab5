package config

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func decodeText(text string) error { return yamlfile.Decode("f.yaml", []byte(text), new(file)) }

func TestACommandThatNeedsAShellIsRefused(t *testing.T) {
	for _, run := range []string{
		"echo a | grep b", "echo a|grep b", "true && false", "false || true", "true; false", "echo a;false",
		"false &", "a > out", "a 2>&1",
		"a <in", "test -n $UNSET", "test -n $(false)", "test -n `false`", `[echo, a, "|", grep, b]`, `["true && false"]`,
	} {
		testkit.WantError(t, decodeText("smoke:\n  run: "+run), "f.yaml:2:", "[sh, -c,")
	}
	testkit.WantError(t, decodeText("smoke:\n  run: |\n    true\n    false\n"), "several lines")
	testkit.WantError(t, decodeText("sign: sign {file} && verify {file}"), "no shell reads")
	testkit.WantError(t, decodeText("smoke: {run: a, expect: ''}"), "empty text")
}

func TestTextThatOnlyLooksLikeShellSyntaxIsAnArgument(t *testing.T) {
	for _, run := range []string{
		`sh -c 'echo a | grep a'`, `[sh, -c, "true && true"]`, `a -p "b; c > d $HOME"`, "a -r <|im_end|> -p </s>",
		"a http://example.com/?b=1&c=2 --list=d;e $5", "cmd /c a && b", `[find, ., -exec, a, ";"]`, ">\n    a\n    b\n",
	} {
		if err := decodeText("smoke:\n  run: " + run); err != nil {
			t.Errorf("%s: %v", strings.TrimSpace(run), err)
		}
	}
}
