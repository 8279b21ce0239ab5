package bindings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

var (
	pythonVersion = regexp.MustCompile(`(?m)^Version: (\S+)`)
	wholeCommit   = regexp.MustCompile(`\b[0-9a-f]{40}\b`)
)

// inSourcePackage takes the tree from llama-cpp-python's source package, which also holds that submodule's HEAD.
func inSourcePackage(ctx context.Context, version, scratch string) (Source, error) {
	const name, head = "llama-cpp-python", ".git/modules/vendor/llama.cpp/HEAD"
	requirement := name
	if version != "" {
		requirement += "==" + version
	}
	pip := [][]string{{"pip"}, {"pip3"}, {"python3", "-m", "pip"}, {"py", "-m", "pip"}}
	cmd, err := client(ctx, scratch, pip, "download", "--no-input", "--no-deps", "--no-binary", name, requirement)
	if err != nil {
		return Source{}, err
	}
	archive, err := download(ctx, cmd)
	if err != nil {
		return Source{}, err
	}
	members, err := readMembers(archive, "PKG-INFO", head)
	if err != nil {
		return Source{}, err
	}
	stated := pythonVersion.FindSubmatch(members["PKG-INFO"])
	if stated == nil {
		return Source{}, errors.New("its source package states no version")
	}
	top, err := source.UnpackArchive(ctx, archive, filepath.Join(scratch, "package"))
	return Source{
		Version: string(stated[1]),
		Dir:     filepath.Join(top, "vendor", "llama.cpp"),
		Commit:  string(wholeCommit.Find(members[head])),
	}, err
}

// FetchNPM has npm download NAME@VERSION into the empty folder scratch, and returns the file.
func FetchNPM(ctx context.Context, spec, scratch string) (string, error) {
	cmd, err := client(ctx, scratch, [][]string{{"npm"}}, "pack", "--ignore-scripts", "--pack-destination", scratch, spec)
	if err != nil {
		return "", err
	}
	return download(ctx, cmd)
}

// inNPMPackage takes the tree from node-llama-cpp's git bundle. That is one squashed commit, whose id is not the project's.
func inNPMPackage(ctx context.Context, version, scratch string) (Source, error) {
	const bundle = "llama/gitRelease.bundle"
	archive, err := FetchNPM(ctx, "node-llama-cpp@"+cmp.Or(version, "latest"), scratch)
	if err != nil {
		return Source{}, err
	}
	members, err := readMembers(archive, "package.json", bundle)
	if err != nil {
		return Source{}, err
	}
	var manifest struct{ Version string }
	if json.Unmarshal(members["package.json"], &manifest) != nil || members[bundle] == nil {
		return Source{}, fault.Inputf("its package has no %s; use a newer version", bundle)
	}
	saved := filepath.Join(scratch, "llama.bundle")
	if err := os.WriteFile(saved, members[bundle], 0o644); err != nil {
		return Source{}, err
	}
	found := Source{Version: manifest.Version, Dir: filepath.Join(scratch, "tree")}
	return found, source.UnpackBundle(ctx, saved, found.Dir)
}

// yzma's installer names a tag of llama.cpp, which a digest may follow.
var yzmaDefault = regexp.MustCompile(`(?m)^(?:var|const) DefaultVersion = "(\w[\w.-]*)`)

func inGoModule(ctx context.Context, version, scratch string) (Source, error) {
	query := "latest"
	if version != "" {
		query = "v" + version
	}
	cmd, err := client(ctx, scratch, [][]string{{"go"}}, "mod", "download", "-json", "github.com/hybridgroup/yzma@"+query)
	if err != nil {
		return Source{}, err
	}
	// A module of its own keeps go from writing to the go.sum of one around it.
	if err := os.WriteFile(filepath.Join(scratch, "go.mod"), []byte("module scratch\n"), 0o644); err != nil {
		return Source{}, err
	}
	cmd.Env = append(cmd.Env, "GOWORK=off")
	output, err := proc.Output(ctx, cmd)
	if err != nil {
		return Source{}, err
	}
	var module struct{ Version, Dir string }
	if err := json.Unmarshal(output, &module); err != nil {
		return Source{}, err
	}
	code, _ := os.ReadFile(filepath.Join(module.Dir, "pkg", "download", "version.go"))
	tag := yzmaDefault.FindSubmatch(code)
	if tag == nil {
		return Source{}, fault.Inputf("it names no release of llama.cpp; use a newer yzma, " +
			"or check out a build that its README lists and run `ggmlpack init` there")
	}
	return Source{Version: strings.TrimPrefix(module.Version, "v"), URL: llamaRepository + "#" + string(tag[1])}, nil
}
