package config

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// shellSyntax finds, outside quotes, what only a shell would act on: pipes, lists, redirections and expansions.
	shellSyntax = regexp.MustCompile(`\|\|?|&&|[&;](\s|$)|(^|\s)[^\s=]*[;<>]|\x60|\$[({A-Za-z_]`)
	// modelToken is text for a model, such as <|im_end|> or </s>.
	modelToken = regexp.MustCompile(`<[^\s<>]+>`)
	// shellOperators are refused as items of a list.
	shellOperators = []string{"|", "||", "&&", ">", ">>", "2>&1"}
	// shells join their arguments into a line, and read that themselves.
	shells = []string{"cmd", "powershell", "pwsh", "ssh"}
)

// command is a program and its arguments. No shell reads it.
type command []string

func (c *command) UnmarshalList(items []string) error {
	if len(items) == 1 {
		return c.UnmarshalText([]byte(items[0]))
	}
	*c = items
	for _, item := range items {
		if slices.Contains(shellOperators, item) && !c.runsShell() {
			return needsShell(item)
		}
	}
	return nil
}

// UnmarshalText cuts a line at spaces outside quotes. A backslash stays, as Windows paths need.
func (c *command) UnmarshalText(text []byte) error {
	var word, unquoted []rune
	var quote rune
	*c = nil
	for _, r := range strings.TrimSpace(string(text)) + " " {
		if quote == 0 {
			unquoted = append(unquoted, r)
		}
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
			word = append([]rune{}, word...)
		case quote != 0 || !unicode.IsSpace(r):
			word = append(word, r)
		case word != nil:
			*c = append(*c, string(word))
			word = nil
		}
	}
	if quote != 0 {
		return fmt.Errorf("the command has an unclosed %c; close it, or write the command as a list", quote)
	}
	return c.checkUnquoted(string(unquoted))
}

// checkUnquoted refuses a line that was written for a shell. Its second half would only be arguments of the first,
// and so a check in it would pass without running.
func (c command) checkUnquoted(text string) error {
	if strings.Contains(text, "\n") {
		return errors.New("the command has several lines, and only one program would run; " +
			"write it on one line, or put the lines in a script and run that")
	}
	found := shellSyntax.FindString(modelToken.ReplaceAllString(text, "token"))
	if found != "" && !c.runsShell() {
		return needsShell(strings.TrimSpace(found))
	}
	return nil
}

func (c command) runsShell() bool {
	program := path.Base(strings.ToLower(strings.ReplaceAll(c[0], `\`, "/")))
	return slices.Contains(shells, strings.TrimSuffix(program, ".exe"))
}

func needsShell(syntax string) error {
	return fmt.Errorf("no shell reads the command, so %q would only be an argument; "+
		"write it as [sh, -c, 'THE COMMAND'], or on one line with that argument in quotes", syntax)
}

// from makes a program that is given by a path relative to dir.
func (c command) from(dir string) []string {
	args := slices.Clone(c)
	if len(args) > 0 && strings.ContainsAny(args[0], `/\`) {
		args[0] = location{phrase{text: args[0]}}.from(dir)
	}
	return args
}

type signCommand struct{ command }

func (c signCommand) Check() error {
	namesFile := func(arg string) bool { return strings.Contains(arg, "{file}") }
	if len(c.command) > 0 && !slices.ContainsFunc(c.command[1:], namesFile) {
		return errors.New("the command does not say where the library's path goes; add {file} to its arguments")
	}
	return nil
}
