package redact

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// distinctName is the length from which a login name is unlikely to be a word of ggmlpack's own, such as "vulkan".
const distinctName = 7

var (
	jsonString   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	absolutePath = regexp.MustCompile(`(^|[\s"'=:(])([A-Za-z]:)?[/\\][^"':]*`)
)

// ForSharing returns a function that is [Text] for what leaves the machine. It also takes out the home folder, the
// login name, and the path of the given address, in which a token may stand.
func ForSharing(address string) func(string) string {
	var steps []func(string) string
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		steps = append(steps, withoutPath(parsed))
	}
	home, _ := os.UserHomeDir()
	resolved, _ := filepath.EvalSymlinks(home)
	steps = append(steps, withoutFolder(resolved), withoutFolder(home))
	names := []string{os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("USERNAME"), filepath.Base(home)}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if len(name) > 1 {
			steps = append(steps, withoutName(name))
		}
	}
	return func(text string) string {
		text = Text(text)
		for _, step := range steps {
			text = step(text)
		}
		return text
	}
}

func withoutPath(address *url.URL) func(string) string {
	var pairs []string
	for _, path := range []string{address.EscapedPath(), address.Path} {
		path = strings.Trim(path, "/")
		if path != "" {
			pairs = append(pairs, address.Host+"/"+path, address.Host+"/"+Mask)
		}
	}
	// A server or a redirect may quote a token apart from the rest.
	const shortestToken = 12
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= shortestToken {
			pairs = append(pairs, segment, Mask)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// withoutFolder replaces a folder with "~". Logs spell a Windows path with either slash, in any letter case, and
// quote it with doubled backslashes.
func withoutFolder(dir string) func(string) string {
	elements := strings.FieldsFunc(dir, func(r rune) bool { return r == '/' || r == '\\' })
	if len(elements) == 0 {
		return strings.Clone
	}
	for i, element := range elements {
		elements[i] = literal(element)
	}
	pattern := strings.Join(elements, `[/\\]+`)
	if filepath.VolumeName(dir) == "" {
		pattern = "/" + pattern
	}
	folder := regexp.MustCompile(`(?i)` + pattern + `([^\pL\pN_]|$)`)
	return func(text string) string { return folder.ReplaceAllString(text, "~$1") }
}

func withoutName(name string) func(string) string {
	word := regexp.MustCompile(`(?i)(^|[^\pL\pN])` + literal(name) + `([^\pL\pN]|$)`)
	replace := func(text string) string {
		// Two of them may share the slash between them.
		for range 2 {
			text = word.ReplaceAllString(text, "${1}"+Mask+"$2")
		}
		return text
	}
	if len(name) >= distinctName {
		return replace
	}
	return func(text string) string { return absolutePath.ReplaceAllStringFunc(text, replace) }
}

func literal(text string) string { return regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")) }

// JSON passes each string of a document through clean.
func JSON(document []byte, clean func(string) string) []byte {
	return jsonString.ReplaceAllFunc(document, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text)
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(clean(text))
		return bytes.TrimSpace(out.Bytes())
	})
}
