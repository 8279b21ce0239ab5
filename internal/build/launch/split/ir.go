package split

import (
	"fmt"
	"regexp"
	"strings"
)

// irModule is clang's host half as unoptimised LLVM text, in which each call still stands on a line of its own.
type irModule struct {
	lines      []string
	registered []Registration
	// nameLines holds, for each registered name, the line that defines its string.
	nameLines map[string]int
}

var (
	irString   = regexp.MustCompile(`^(@\d+) = private unnamed_addr constant \[\d+ x i8\] c"([\w$.]+)\\00"`)
	irArgument = regexp.MustCompile(`@(?:cuda|hip)SetupArgument\(ptr (%[\w.]+), i64 (\d+), i64 (\d+)\)`)
	irLaunch   = regexp.MustCompile(`@(?:cudaLaunch|hipLaunchByPtr)\(ptr (@[^)]+)\)`)
	irKernel   = regexp.MustCompile(`@__(?:cuda|hip)RegisterFunction\(ptr %[\w.]+, ptr (@[^,]+), ptr (@\d+),`)
	irVariable = regexp.MustCompile(
		`@__(?:cuda|hip)RegisterVar\(ptr %[\w.]+, ptr @[^,]+, ptr (@\d+), ptr @\d+, i32 \d+, i64 (\d+),`,
	)
)

// readIR finds what the module registers. On the way it turns the calls of CUDA 9, by which clang has told each
// kernel's layout, into those of the compiler's launch.h. api is "cuda" or "hip".
func readIR(text, api string) (*irModule, error) {
	m := &irModule{lines: strings.Split(text, "\n"), nameLines: map[string]int{}}
	stringLines := map[string]int{}
	layouts := map[string][]Field{}
	register := func(global string, s Symbol) {
		name := irString.FindStringSubmatch(m.lines[stringLines[global]])[2]
		m.registered = append(m.registered, Registration{name, s})
		m.nameLines[name] = stringLines[global]
	}
	var function int
	var parameters []Field
	for i, line := range m.lines {
		switch {
		case strings.HasPrefix(line, "define "):
			function = i
			parameters = nil
		case strings.HasPrefix(line, "@"):
			if match := irString.FindStringSubmatch(line); match != nil {
				stringLines[match[1]] = i
			}
		case !strings.HasPrefix(line, "  ") || !strings.Contains(line, api):
		case strings.Contains(line, "@"+api+"SetupArgument("), strings.Contains(line, "@"+api+"Launch"):
			if match := irArgument.FindStringSubmatch(line); match != nil {
				m.lines[i] = strings.Replace(line, match[0],
					fmt.Sprintf("@ggmlpack_set_argument(ptr %%arguments, i64 %d, ptr %s)", len(parameters), match[1]), 1)
				parameters = append(parameters, Field{Offset: Number(match[3]), Size: Number(match[2])})
			} else if match := irLaunch.FindStringSubmatch(line); match != nil {
				m.lines[i] = strings.Replace(line, match[0],
					fmt.Sprintf("@ggmlpack_launch(ptr %s, ptr %%arguments)", match[1]), 1)
				m.lines[function] += fmt.Sprintf("\n  %%arguments = alloca [%d x ptr]", max(1, len(parameters)))
				layouts[match[1]] = parameters
			}
		case strings.Contains(line, "@__cudaRegisterFatBinary("):
			// Only CUDA wants to be told when all is registered. The handle is the result of this line.
			handle, _, _ := strings.Cut(strings.TrimSpace(line), " ")
			for m.lines[function] != "  ret void" {
				function++
			}
			m.lines[function] = fmt.Sprintf("  call void @ggmlpack_end_registration(ptr %s)\n  ret void", handle)
		case strings.Contains(m.lines[function], "@__"+api+"_register_globals("):
			if match := irKernel.FindStringSubmatch(line); match != nil && stringLines[match[2]] > 0 {
				register(match[2], Symbol{Kernel: true, Fields: layouts[match[1]]})
			} else if match := irVariable.FindStringSubmatch(line); match != nil && stringLines[match[1]] > 0 {
				register(match[1], Symbol{Fields: []Field{{Size: Number(match[2])}}})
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
