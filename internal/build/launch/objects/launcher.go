package objects

import (
	"maps"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

type launcher struct{ tree launch.Tree }

// For returns the launcher for any tree whose steps can start through this program.
func For(tree launch.Tree) launch.Launcher {
	if tree.Self == "" {
		return nil
	}
	return launcher{tree}
}

func (launcher) Traits() launch.Traits { return launch.Traits{} }

// Prefix adds nothing: the budget's launcher calls [Run], which saves a process for each step.
func (launcher) Prefix(_ launch.Run, _ launch.Step, inner []string) []string { return inner }

func (l launcher) Prepare(run launch.Run, inner launch.Chain) ([]string, error) {
	hidden := inner.ObjectInputs()
	maps.Copy(hidden, l.tree.HiddenInputs)
	settings := Settings{
		Ccache: run.Ccache,
		Socket: run.Socket,
		Self:   l.tree.Self,
		Cache:  l.tree.Cache,
		Tree:   l.tree.Dir,
		Source: l.tree.Source,
		Tools:  string(hidden.Key()),
	}
	settings.IncludeFolders = proof.BuiltInOf(filepath.Join(l.tree.Dir, "build"), l.tree.Locked).IncludeFolders
	for _, step := range launch.Compiles() {
		if words := inner.Prefix(run, step); len(words) > 0 {
			settings.Launchers = append(settings.Launchers, words)
		}
	}
	variable, err := settings.Prepare()
	return []string{variable}, err
}
