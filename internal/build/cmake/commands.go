package cmake

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

func (s *Spec) configureCommand(run launch.Run) []string {
	variables := maps.Clone(s.variables)
	maps.Copy(variables, s.launcherVariables(run))
	command := []string{s.Compiler.CMake, "-S", s.Folder.Source(), "-B", s.Folder.Build(), "-G", "Ninja"}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if strings.Contains(value, string(s.Folder)) || filepath.IsAbs(value) {
			value = filepath.ToSlash(value)
		}
		command = append(command, "-D"+name+"="+value)
	}
	return append(command, proof.TraceFlags(s.Folder.trace())...)
}

func (s *Spec) ninjaCommand(parallel int, targets []string) []string {
	command := []string{s.Compiler.Ninja, "-C", s.Folder.Build(), "-k", "0", "-j", strconv.Itoa(parallel)}
	return append(command, s.ninjaTargets(targets)...)
}

func (s *Spec) ninjaTargets(targets []string) []string {
	if s.generatorTarget != "" {
		return []string{s.generatorTarget}
	}
	return targets
}

// AskNinja runs Ninja in the configured tree with arguments that build nothing, and returns what it prints.
func (s *Spec) AskNinja(ctx context.Context, args ...string) (string, error) {
	cmd := proc.Command(ctx, s.Compiler.Ninja, append([]string{"-C", s.Folder.Build()}, args...)...)
	output, err := proc.Output(ctx, cmd)
	return string(output), err
}

// Script returns the commands that [Workdir.Build] would run in this tree, in a POSIX shell's notation.
func (s *Spec) Script(run launch.Run, targets []string) []string {
	env := []string{"env"}
	if s.Compiler.Locked() {
		env = append(env, "-i")
	}
	variables := s.commandEnv()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	var commands [][]string
	if s.stub != nil {
		commands = append(commands, s.stub.command())
	}
	commands = append(commands, s.configureCommand(run), s.ninjaCommand(run.Budget.Steps(s.Needs.MemoryPerJob), targets))
	lines := []string{
		"# " + s.Name,
		"cat > " + proc.Quote(s.Folder.hook()) + " <<'HOOK'\n" + strings.TrimSpace(s.hookText(run)) + "\nHOOK",
	}
	for _, command := range commands {
		lines = append(lines, proc.Quote(slices.Concat(env, command)...))
	}
	return lines
}
