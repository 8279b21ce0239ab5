package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// applyChange differs from the library's Apply in that hunks may have moved and line endings may differ.
// Context must match in full: a guess would build other code than was meant.
func applyChange(before []byte, change *gitdiff.File) ([]byte, error) {
	var after bytes.Buffer
	if change.IsBinary {
		if change.BinaryFragment == nil {
			return nil, errors.New("the patch says only that it differs; remake it with `git diff --binary`")
		}
		err := gitdiff.Apply(&after, bytes.NewReader(before), change)
		return after.Bytes(), err
	}
	lines := slices.Collect(strings.Lines(string(before)))
	crlf := len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n")
	done := 0
	offset := 0
	for i, hunk := range change.TextFragments {
		stated := int(hunk.OldPosition) - int(min(hunk.OldLines, 1))
		at := locate(lines, side(hunk, gitdiff.OpAdd), done, stated+offset)
		if at < 0 {
			remedy := "remake the patch for this tree"
			if hunk.NewLines > 0 && locate(lines, side(hunk, gitdiff.OpDelete), 0, stated) >= 0 {
				remedy = "the file already has its change, so drop the hunk or the patch"
			}
			return nil, fmt.Errorf("hunk %d (%s) matches no lines; %s", i+1, strings.TrimSpace(hunk.Header()), remedy)
		}
		after.WriteString(strings.Join(lines[done:at], ""))
		done = at
		offset = at - stated
		for _, line := range hunk.Lines {
			switch {
			case line.Op == gitdiff.OpContext:
				after.WriteString(lines[done])
			case line.Op == gitdiff.OpAdd && crlf && !line.NoEOL():
				after.WriteString(bare(line.Line) + "\r\n")
			case line.Op == gitdiff.OpAdd:
				after.WriteString(line.Line)
			}
			if line.Old() {
				done++
			}
		}
	}
	after.WriteString(strings.Join(lines[done:], ""))
	if change.IsDelete && len(change.TextFragments) > 0 && after.Len() > 0 {
		return nil, errors.New(
			"the patch deletes it, but it has lines that the patch does not know; remake the patch for this tree",
		)
	}
	return after.Bytes(), nil
}

// side returns a hunk's lines before or after the change, by leaving out the other side's.
func side(hunk *gitdiff.TextFragment, without gitdiff.LineOp) []string {
	var lines []string
	for _, line := range hunk.Lines {
		if line.Op != without {
			lines = append(lines, line.Line)
		}
	}
	return lines
}

// locate returns the place nearest to near, and not before from, where lines holds wanted; or -1.
func locate(lines, wanted []string, from, near int) int {
	last := len(lines) - len(wanted)
	near = max(min(near, last), from)
	for distance := 0; near-distance >= from || near+distance <= last; distance++ {
		for _, at := range []int{near + distance, near - distance} {
			if at >= from && at <= last && slices.EqualFunc(lines[at:at+len(wanted)], wanted, sameLine) {
				return at
			}
		}
	}
	return -1
}

func sameLine(a, b string) bool {
	return bare(a) == bare(b) && strings.HasSuffix(a, "\n") == strings.HasSuffix(b, "\n")
}

func bare(line string) string { return strings.TrimRight(line, "\r\n") }
