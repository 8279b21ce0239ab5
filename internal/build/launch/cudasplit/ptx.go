package cudasplit

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// symbol is a kernel with its parameters, or a variable with one field for all of it.
type symbol struct {
	kernel bool
	fields []field
}

// field is in bytes.
type field struct{ offset, size int }

func (f field) String() string { return fmt.Sprintf("%d bytes at offset %d", f.size, f.offset) }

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

func parseDeclarations(declarations []byte) (map[string]symbol, error) {
	symbols := map[string]symbol{}
	kernel := ""
	end := 0
	for line := range strings.Lines(string(declarations)) {
		if !strings.HasPrefix(line, ".param ") {
			kernel = ""
			end = 0
			if match := ptxKernel.FindStringSubmatch(line); match != nil {
				kernel = match[1]
				symbols[kernel] = symbol{kernel: true}
			} else if match := ptxVariable.FindStringSubmatch(line); match != nil {
				symbols[match[2]] = symbol{fields: []field{{size: number(match[1]) / 8 * max(1, number(match[3]))}}}
			}
			continue
		}
		if kernel == "" {
			continue
		}
		match := ptxParameter.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("kernel %s has a parameter of an unknown form: %s", readable(kernel), line)
		}
		_, count, _ := strings.Cut(strings.TrimRight(line, "],\n"), "[")
		element := number(match[2]) / 8
		align := cmp.Or(number(match[1]), element)
		parameter := field{offset: (end + align - 1) / align * align, size: element * max(1, number(count))}
		symbols[kernel] = symbol{kernel: true, fields: append(symbols[kernel].fields, parameter)}
		end = parameter.offset + parameter.size
	}
	return symbols, nil
}

// number reads digits that a pattern has matched. None make 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
