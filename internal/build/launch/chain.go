package launch

import (
	"maps"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Table lists the kinds of launcher, from the compiler outwards. A row returns nil for a tree that it leaves alone.
type Table []func(Tree) Launcher

// For returns the launchers of one tree.
func (t Table) For(tree Tree) Chain {
	var chain Chain
	for _, newLauncher := range t {
		if launcher := newLauncher(tree); launcher != nil {
			chain = append(chain, launcher)
		}
	}
	return chain
}

// DeviceTargets returns the [Traits.DeviceTargets] that a module has when the locked tools build it on Linux.
func (t Table) DeviceTargets(module recipes.Module) [][]string {
	unchanged := func(text string) string { return text }
	return t.For(Tree{Module: module, Locked: true, Self: "ggmlpack", Portable: unchanged}).DeviceTargets()
}

// Chain is the launchers of one tree, from the compiler outwards.
type Chain []Launcher

// Prefix returns all the words that stand before a step's command.
func (c Chain) Prefix(run Run, step Step) []string {
	var words []string
	if step.IsCompile() && run.UserLauncher != "" {
		words = []string{run.UserLauncher}
	}
	for _, launcher := range c {
		words = launcher.Prefix(run, step, words)
	}
	return words
}

// Prepare readies a configured tree, and returns what Ninja's environment needs.
func (c Chain) Prepare(run Run) ([]string, error) {
	var env []string
	for i, launcher := range c {
		own, err := launcher.Prepare(run, c[:i])
		if err != nil {
			return nil, err
		}
		env = append(env, own...)
	}
	return env, nil
}

// PartInputs returns what the launchers add to a part's key.
func (c Chain) PartInputs(part bundles.Part) cache.Inputs {
	inputs := cache.Inputs{}
	for _, launcher := range c {
		if traits := launcher.Traits(); traits.Affects == nil || traits.Affects(part) {
			maps.Copy(inputs, traits.Inputs)
		}
	}
	return inputs
}

// ObjectInputs returns what the launchers add to the key of every object.
func (c Chain) ObjectInputs() cache.Inputs {
	inputs := cache.Inputs{}
	for _, launcher := range c {
		maps.Copy(inputs, launcher.Traits().Inputs)
	}
	return inputs
}

// Env joins the launchers' [Traits.Env].
func (c Chain) Env() map[string]string {
	env := map[string]string{}
	for _, launcher := range c {
		maps.Copy(env, launcher.Traits().Env)
	}
	return env
}

// DeviceTargets joins the launchers' [Traits.DeviceTargets].
func (c Chain) DeviceTargets() [][]string {
	var targets [][]string
	for _, launcher := range c {
		targets = append(targets, launcher.Traits().DeviceTargets...)
	}
	return targets
}
