package build

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/notices"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// noticesKey is apart from the part's own key, so that a change to how notices are gathered compiles nothing.
func (pb *partBuild) noticesKey() cache.Inputs {
	return cache.Inputs{"notices of": string(pb.inputs.Key()), "ggmlpack": cache.SelfHash()}
}

// noticesOf returns the notices of all the code that was compiled into a core or a module.
func (b *Builder) noticesOf(ctx context.Context, j *job, pb *partBuild, tree *source.Tree) (*notices.Set, error) {
	isCore := pb.part.Kind == bundles.KindCore
	set, entry, err := cache.Remember(b.parts, pb.noticesKey(), func(string) (*notices.Set, error) {
		var texts []string
		for _, tools := range j.Sets() {
			if err := tools.Install(ctx, b.progress); err != nil {
				return nil, err
			}
			texts = append(texts, tools.LicenseFiles()...)
		}
		// The compiler's runtimes are in every module too, but each bundle has the core.
		set := notices.New("licenses/ggml-" + j.Family)
		err := error(nil)
		if isCore {
			set.Folder, err = "licenses", set.AddCompiler(j.Compiler)
		} else {
			err = set.AddSDK(j.SDK, j.Platform)
		}
		err = errors.Join(err, set.AddSource(tree, j.ownSources(tree), j.Options))
		set.AddTerms(pb.output.Components, texts, licenses.OnMachine(j.SDK.Dirs))
		return set, err
	})
	if err != nil {
		return nil, fmt.Errorf("gathering the licence notices: %w", err)
	}
	pb.notices = entry
	if len(set.Lacking) > 0 {
		b.sayOnce(
			"warning: %s: no text of %s came with the tools; add it to the bundle before you publish, or build with the locked toolchain",
			j.Name,
			strings.Join(set.Lacking, " or "),
		)
	}
	return set, nil
}

// projectNotices returns the licences of a project and of what it vendors.
func (b *Builder) projectNotices(pb *partBuild, tree *source.Tree) (set *notices.Set, err error) {
	set, pb.notices, err = cache.Remember(b.parts, pb.noticesKey(), func(string) (*notices.Set, error) {
		set := notices.New("licenses/project")
		return set, set.AddProject(tree, pb.output.Sources)
	})
	return set, err
}

// ownSources lists the files of a module's own folders. The core's are those that lie directly in ggml's src.
func (j *job) ownSources(tree *source.Tree) []string {
	src := path.Join(tree.GGMLDir, "src")
	own := append([]string{"ggml-" + j.Family}, j.Module.SourceDirs...)
	return slices.DeleteFunc(slices.Clone(tree.Files()), func(name string) bool {
		if j.Family == "" {
			return path.Dir(name) != src
		}
		return !slices.ContainsFunc(own, func(dir string) bool { return strings.HasPrefix(name, path.Join(src, dir)+"/") })
	})
}
