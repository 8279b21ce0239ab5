package devicetext

import (
	"bytes"
	"slices"
)

// GuardName is a variable that exists only on the host. NVIDIA's front end refuses a function that uses it, but only
// if a kernel can reach that function. It does so before it optimises anything.
const GuardName = "ggmlpack_differs_by_target"

const guard = " { extern int " + GuardName + "; " + GuardName + " = 1; } "

// Guard returns base with a guard in each device function whose body is different in other. If that compiles, the two
// texts give the same device code. It returns false if they differ in anything else, such as a type or a constant.
func Guard(base, other []byte) ([]byte, bool) {
	if bytes.Equal(base, other) {
		return base, true
	}
	ours := pieces(base)
	theirs := pieces(other)
	if len(ours) != len(theirs) {
		return nil, false
	}
	var guarded []byte
	for i, p := range ours {
		if !sameCode(p.head, theirs[i].head) {
			return nil, false
		}
		guarded = append(guarded, p.head...)
		if !sameCode(p.body, theirs[i].body) {
			guarded = append(guarded, guard...)
		}
		guarded = append(guarded, p.body...)
	}
	return guarded, true
}

// piece is the body of a device function, from behind its opening brace, and all the text since the last such body.
type piece struct{ head, body []byte }

// pieces cuts up a whole text. The last piece has no body.
func pieces(text []byte) []piece {
	var all []piece
	done := 0
	for _, d := range declarations(tokens(text, func(string) bool { return true })) {
		open, found := d.runTimeBody()
		if !found {
			continue
		}
		start := d.tokens[open].end
		end := d.tokens[len(d.tokens)-1].end
		all = append(all, piece{head: text[done:start], body: text[start:end]})
		done = end
	}
	return append(all, piece{head: text[done:]})
}

// runTimeBody finds the opening brace of a device function whose body matters only where it is called.
// That is not so if the body can give a constant, or decides the function's type.
func (d *declaration) runTimeBody() (open int, found bool) {
	open = slices.IndexFunc(d.tokens, func(t token) bool { return t.text == "{" })
	last := len(d.tokens) - 1
	if open < 0 || d.text(last) != "}" || d.closing(open) != last {
		return 0, false
	}
	head := &declaration{d.tokens[:open]}
	decidesMore := slices.ContainsFunc([]string{"constexpr", "consteval", "auto"}, head.has)
	return open, head.isFunction() && head.onDevice() && !decidesMore
}

// sameCode compares two texts without their empty lines and the preprocessor's markers, which an #if leaves behind.
func sameCode(a, b []byte) bool {
	return bytes.Equal(a, b) || slices.EqualFunc(codeLines(a), codeLines(b), bytes.Equal)
}

func codeLines(text []byte) [][]byte {
	var lines [][]byte
	for line := range bytes.Lines(text) {
		if _, isMarker := ParseMarker(line); !isMarker && len(bytes.TrimSpace(line)) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}
