// Package isa finds which instruction-set extensions a binary's code uses, without running it.
package isa

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// Use tells how often a feature's instructions occur, and where the first is.
type Use struct {
	Count   int
	Address uint64
}

// Usage maps features, under the compilers' names, to their use.
type Usage map[string]Use

func (u Usage) add(feature string, more Use) {
	use, seen := u[feature]
	if !seen {
		use.Address = more.Address
	}
	use.Count += more.Count
	u[feature] = use
}

// maxCode is several times the code of the largest ggml module.
const maxCode = 48 << 20

// Scan reads the code of a file that has been read from source: all of it, or the given spans.
// The error says why that cannot be done.
func Scan(source io.ReaderAt, file *binfile.File, spans ...Span) (Usage, error) {
	if file.Arch != "amd64" && file.Arch != "arm64" {
		return nil, errors.New("only x86-64 and Arm64 code is decoded")
	}
	stretches, total := stretchesOf(file, spans)
	switch {
	case total == 0:
		return nil, errors.New("it has no section table to tell code from data")
	case total > maxCode:
		return nil, errors.New("it has more than 48 MB of code")
	}
	usage := Usage{}
	var functions []uint64
	if file.Format == binfile.PE && file.Arch == "amd64" {
		functions = joinedStarts(source, file)
	}
	var counts *tally
	for _, s := range stretches {
		content := io.NewSectionReader(source, s.Offset, s.Size)
		// GCC and clang keep data out of ELF code.
		if file.Arch == "amd64" && file.Format == binfile.ELF {
			if err := scanPlainX86(content, s.Address, s.lead, usage); err != nil {
				return nil, err
			}
			continue
		}
		code := make([]byte, s.Size)
		if _, err := io.ReadFull(content, code); err != nil {
			return nil, err
		}
		if file.Arch == "arm64" {
			scanArm64(code[s.lead:], s.Address+uint64(s.lead), usage)
			continue
		}
		if counts == nil {
			counts = new(tally)
		}
		counts.from = s.Address + uint64(s.lead)
		scanX86(code, s.Address, functions, counts)
	}
	if counts != nil {
		counts.addTo(usage)
	}
	return usage, nil
}

// stretch is code to decode. Its first lead bytes are not counted: they only bring the decoder into step.
type stretch struct {
	binfile.Section
	lead int64
}

func stretchesOf(file *binfile.File, spans []Span) (stretches []stretch, total int64) {
	const lead = 64 << 10
	if len(spans) == 0 {
		spans = []Span{{0, math.MaxUint64}}
	}
	for _, section := range file.Sections {
		for _, span := range spans {
			if !section.Code || span.End <= section.Address ||
				span.Start > section.Address && span.Start-section.Address >= uint64(section.Size) {
				continue
			}
			start := int64(max(span.Start, section.Address) - section.Address)
			end := int64(min(span.End-section.Address, uint64(section.Size)))
			first := max(start-lead, 0)
			code := binfile.Section{
				Offset:  section.Offset + first,
				Address: section.Address + uint64(first),
				Size:    end - first,
			}
			stretches = append(stretches, stretch{code, start - first})
			total += end - first
		}
	}
	return stretches, total
}

// implied lists what every CPU with a feature also has, and compilers therefore feel free to use.
var implied = map[string][]string{
	"sse4.2":   {"sse3", "ssse3", "sse4.1", "popcnt"},
	"bmi2":     {"bmi", "lzcnt", "movbe"},
	"amx-tile": {"avx512fp16", "avxvnni", "amx-bf16"},
	"sve2":     {"sve"},
	"sme":      {"sve"},
}

// Beyond returns the features in use that a CPU with just the given ones may lack, sorted.
func (u Usage) Beyond(features []string) []string {
	allowed := slices.Clone(features)
	for _, feature := range features {
		allowed = append(allowed, implied[feature]...)
	}
	// These came with Ice Lake, the first CPU that has both.
	if slices.Contains(features, "avx512vbmi") && slices.Contains(features, "avx512vnni") {
		allowed = append(allowed, "avx512vbmi2", "avx512bitalg", "avx512vpopcntdq", "avx512ifma")
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(u)), func(feature string) bool {
		return slices.Contains(allowed, feature)
	})
}
