package cmake

import (
	"maps"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// What the launchers add to a tree is in no key: they state their own inputs, and the user's changes no output.

// launcherVariables say how compiles and links are started.
func (s *Spec) launcherVariables(run launch.Run) map[string]string {
	variables := map[string]string{}
	for _, step := range launch.Compiles() {
		if words := s.Launchers.Prefix(run, step); len(words) > 0 {
			variables["CMAKE_"+string(step)+"_COMPILER_LAUNCHER"] = strings.Join(words, ";")
		}
	}
	if words := s.Launchers.Prefix(run, launch.Link); len(words) > 0 {
		variables["CMAKE_CXX_LINKER_LAUNCHER"] = strings.Join(words, ";")
	}
	return variables
}

func (s *Spec) generatorPrefix(run launch.Run) []string {
	if s.generatorTarget == "" {
		return nil
	}
	return s.Launchers.Prefix(run, launch.Generate)
}

// hookText is the hook's file. A generator's steps are custom commands, which get their launchers only here.
func (s *Spec) hookText(run launch.Run) string {
	words := s.generatorPrefix(run)
	if len(words) == 0 {
		return s.hook
	}
	return s.hook + "set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM " + cmakeText(proc.Quote(words...)) + ")\n"
}

// generatorEnv reaches the program that generates, which is a CMake project of its own, configured while Ninja runs.
func (s *Spec) generatorEnv(run launch.Run) []string {
	words := s.generatorPrefix(run)
	if len(words) == 0 {
		return nil
	}
	return []string{"CMAKE_CXX_COMPILER_LAUNCHER=" + strings.Join(words, ";")}
}

// commandEnv is what every command of the tree has in its environment, besides what the compiler passes through.
func (s *Spec) commandEnv() map[string]string {
	env := maps.Clone(s.env)
	maps.Copy(env, s.Launchers.Env())
	return env
}
