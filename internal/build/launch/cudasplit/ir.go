package cudasplit

import (
	"fmt"
	"regexp"
	"strings"
)

// irModule is clang's host half as unoptimised LLVM text, in which each call still stands on a line of its own.
type irModule struct {
	lines      []string
	registered []registration
	// nameLines holds, for each registered name, the line that defines its string.
	nameLines map[string]int
}

var (
	irString   = regexp.MustCompile(`^(@\d+) = private unnamed_addr constant \[\d+ x i8\] c"([\w$.]+)\\00"`)
	irArgument = regexp.MustCompile(`@cudaSetupArgument\(ptr (%[\w.]+), i64 (\d+), i64 (\d+)\)`)
	irLaunch   = regexp.MustCompile(`@cudaLaunch\(ptr (@[^)]+)\)`)
	irKernel   = regexp.MustCompile(`@__cudaRegisterFunction\(ptr %[\w.]+, ptr (@[^,]+), ptr (@\d+),`)
	irVariable = regexp.MustCompile(
		`@__cudaRegisterVar\(ptr %[\w.]+, ptr @[^,]+, ptr (@\d+), ptr @\d+, i32 \d+, i64 (\d+),`,
	)
)

// readIR finds what the module registers. On the way it turns the calls of CUDA 9, by which clang has told each
// kernel's layout, into those of include/launch.h.
func readIR(text string) (*irModule, error) {
	m := &irModule{lines: strings.Split(text, "\n"), nameLines: map[string]int{}}
	stringLines := map[string]int{}
	layouts := map[string][]field{}
	register := func(global string, s symbol) {
		name := irString.FindStringSubmatch(m.lines[stringLines[global]])[2]
		m.registered = append(m.registered, registration{name, s})
		m.nameLines[name] = stringLines[global]
	}
	var function int
	var parameters []field
	for i, line := range m.lines {
		switch {
		case strings.HasPrefix(line, "define "):
			function = i
			parameters = nil
		case strings.HasPrefix(line, "@"):
			if match := irString.FindStringSubmatch(line); match != nil {
				stringLines[match[1]] = i
			}
		case !strings.HasPrefix(line, "  ") || !strings.Contains(line, "cuda"):
		case strings.Contains(line, "@cudaSetupArgument("), strings.Contains(line, "@cudaLaunch("):
			if match := irArgument.FindStringSubmatch(line); match != nil {
				m.lines[i] = strings.Replace(line, match[0],
					fmt.Sprintf("@ggmlpack_set_argument(ptr %%arguments, i64 %d, ptr %s)", len(parameters), match[1]), 1)
				parameters = append(parameters, field{offset: number(match[3]), size: number(match[2])})
			} else if match := irLaunch.FindStringSubmatch(line); match != nil {
				m.lines[i] = strings.Replace(line, match[0],
					fmt.Sprintf("@ggmlpack_launch(ptr %s, ptr %%arguments)", match[1]), 1)
				m.lines[function] += fmt.Sprintf("\n  %%arguments = alloca [%d x ptr]", max(1, len(parameters)))
				layouts[match[1]] = parameters
			}
		case strings.Contains(line, "@__cudaRegisterFatBinary("):
			// The handle is the result of this line.
			handle, _, _ := strings.Cut(strings.TrimSpace(line), " ")
			for m.lines[function] != "  ret void" {
				function++
			}
			m.lines[function] = fmt.Sprintf("  call void @ggmlpack_end_registration(ptr %s)\n  ret void", handle)
		case strings.Contains(m.lines[function], "@__cuda_register_globals("):
			if match := irKernel.FindStringSubmatch(line); match != nil && stringLines[match[2]] > 0 {
				register(match[2], symbol{kernel: true, fields: layouts[match[1]]})
			} else if match := irVariable.FindStringSubmatch(line); match != nil && stringLines[match[1]] > 0 {
				register(match[1], symbol{fields: []field{{size: number(match[2])}}})
			} else {
				return nil, fmt.Errorf(
					"it has a managed variable, a texture or a surface, which only MSVC builds for Windows:%.200s", line,
				)
			}
		}
	}
	return m, nil
}

// renamed returns the module's text, with each registered name replaced by its partner.
func (m *irModule) renamed(partners map[string]string) string {
	for name, i := range m.nameLines {
		quote := func(name string) string { return fmt.Sprintf(`[%d x i8] c"%s\00"`, len(name)+1, name) }
		m.lines[i] = strings.Replace(m.lines[i], quote(name), quote(partners[name]), 1)
	}
	return strings.Join(m.lines, "\n")
}
