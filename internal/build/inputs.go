package build

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/shareobj"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// hashInputs lists all that decides each part, which is what its cache key is the hash of.
func (b *Builder) hashInputs(p *plan) error {
	for _, j := range p.jobs {
		inputs, err := b.treeInputs(j.Tree, p.tree)
		if err != nil {
			return err
		}
		for _, pb := range j.parts {
			pb.inputs = maps.Clone(inputs)
			pb.inputs["targets"] = strings.Join(pb.targets, " ")
			if j.SharesObjects() &&
				slices.ContainsFunc(pb.part.Requires, func(r bundles.Requirement) bool { return shareobj.Affects(r.Names) }) {
				pb.inputs["shared objects"] = shareobj.Method
			}
		}
	}
	return nil
}

func (b *Builder) treeInputs(t *cmake.Tree, tree *source.Tree) (cache.Inputs, error) {
	var generated cache.Inputs
	digest, err := b.sourceDigest(tree, t)
	if err == nil && t.Generator != nil {
		generated, err = b.treeInputs(t.Generator, tree)
	}
	inputs := t.Inputs(b.cache)
	inputs["source"] = digest
	if generated != nil {
		inputs["generated sources"] = string(generated.Key())
	}
	return inputs, err
}

// keyForcedImports finds the vendor libraries that a module must import. The SDK's files and our vendor tables decide
// them, so a plan cannot know them. A module that was linked with others gets a key of its own and is pending again.
func (b *Builder) keyForcedImports(ctx context.Context, j *job) (err error) {
	pb := j.parts[0]
	if !j.lacksForcedImports() {
		return nil
	}
	j.hasForcedImports = true
	request := j.ForcedImportsRequest()
	find := func(string) ([]string, error) {
		runtime, err := b.gather(ctx, j, request)
		if err != nil {
			return nil, err
		}
		return runtime.Unreachable, nil
	}
	if len(j.SDK.Sets) > 0 {
		j.ForcedImports, _, err = cache.Remember(b.parts,
			cache.Inputs{"forced imports of": fmt.Sprint(request), "ggmlpack": cache.SelfHash()}, find)
	} else {
		j.ForcedImports, err = find("")
	}
	var earlier cmake.Output
	if err == nil && b.parts.Get(pb.inputs.Key(), &earlier) != nil && earlier.ForcedImports != j.ForcedImportsText() {
		pb.inputs["forced imports"] = j.ForcedImportsText()
		pb.output = cmake.Output{}
		pb.status = ""
	}
	return err
}

func (j *job) lacksForcedImports() bool {
	return len(j.Module.Runtime) > 0 && !j.hasForcedImports && j.core.output.Entry != nil
}
