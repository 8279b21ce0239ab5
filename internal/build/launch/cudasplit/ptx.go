package cudasplit

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// declarationsOf keeps the lines of PTX that stand outside all bodies, less the variables' values.
func declarationsOf(ptx []byte) []byte {
	var kept []byte
	inParameters := false
	for line := range bytes.Lines(ptx) {
		if line[0] == '.' || inParameters {
			line, _, _ = bytes.Cut(bytes.TrimSpace(line), []byte(" = "))
			kept = append(append(kept, line...), '\n')
			inParameters = bytes.HasSuffix(line, []byte("(")) || inParameters && !bytes.HasPrefix(line, []byte(")"))
		}
	}
	return kept
}

var (
	ptxKernel = regexp.MustCompile(`^(?:\.\w+ )*\.entry ([\w$]+)`)
	// As in ".global .align 4 .b8 table[16]".
	ptxVariable = regexp.MustCompile(
		`^(?:\.visible |\.weak )?\.(?:global|const) (?:\.attribute\(\S+\) )?(?:\.align \d+ )?\.[a-z]+(\d+) ([\w$]+)(?:\[(\d+)\])?`,
	)
	// As in ".param .align 8 .b8 name[24]". In ".param .u64 .ptr .align 1 name" the alignment is the pointee's.
	ptxParameter = regexp.MustCompile(`^\.param (?:\.align (\d+) )?\.[a-z]+(\d+) `)
)

func parseDeclarations(declarations []byte) (map[string]split.Symbol, error) {
	symbols := map[string]split.Symbol{}
	kernel := ""
	end := 0
	for line := range strings.Lines(string(declarations)) {
		if !strings.HasPrefix(line, ".param ") {
			kernel = ""
			end = 0
			if match := ptxKernel.FindStringSubmatch(line); match != nil {
				kernel = match[1]
				symbols[kernel] = split.Symbol{Kernel: true}
			} else if match := ptxVariable.FindStringSubmatch(line); match != nil {
				symbols[match[2]] = split.Symbol{
					Fields: []split.Field{{Size: split.Number(match[1]) / 8 * max(1, split.Number(match[3]))}},
				}
			}
			continue
		}
		if kernel == "" {
			continue
		}
		match := ptxParameter.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("kernel %s has a parameter of an unknown form: %s", split.Readable(kernel), line)
		}
		_, count, _ := strings.Cut(strings.TrimRight(line, "],\n"), "[")
		element := split.Number(match[2]) / 8
		align := cmp.Or(split.Number(match[1]), element)
		parameter := split.Field{Offset: (end + align - 1) / align * align, Size: element * max(1, split.Number(count))}
		symbols[kernel] = split.Symbol{Kernel: true, Fields: append(symbols[kernel].Fields, parameter)}
		end = parameter.Offset + parameter.Size
	}
	return symbols, nil
}
