package cmake

import (
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// draft is a spec that is being made. None leaves the Setup method that made it.
type draft struct {
	Spec
	table launch.Table
	// commit is stamped into the core alone, so that a new commit leaves the modules cached.
	commit string
	// hooked names the CMake targets that eachTarget adjusts, and lastly is code that runs after that.
	hooked, eachTarget, lastly string
	// hidesOpenSSL gives the tree an empty OpenSSL package.
	hidesOpenSSL bool
}

func (s Setup) newDraft(t tools.Tools, name string) *draft {
	platform := t.Compiler.Platform
	d := &draft{
		Spec: Spec{
			Name:     string(platform) + "/" + name,
			Platform: platform,
			Tools:    t,
			Config:   s.Config,
			Source:   s.Source,
			Naming:   namingOf(s.Config, s.Source),
			cache:    s.Cache,
		},
		table:        s.Launchers,
		hidesOpenSSL: s.Config.Project.OpenSSL && t.Compiler.Locked(),
	}
	if s.Source.GGMLDir != "." {
		d.eachTarget = gatherOutputs
	}
	return d
}

func (s Setup) moduleDraft(t tools.Tools, backend matrix.Backend, module recipes.Module) (*draft, error) {
	d := s.newDraft(t, string(backend))
	d.Module = module
	d.Family = backend.Family()
	d.hooked = "${GGML_AVAILABLE_BACKENDS}"
	if s.Config.Linked && (d.Platform.OS() == "linux" || d.Platform.OS() == "android") {
		d.eachTarget += nameModule(d.Family)
	}
	options, err := d.layerOptions(module.Options, backend)
	if err != nil {
		return nil, err
	}
	if own := s.Config.Project.Switches[backend]; own != "" {
		options[own] = "ON"
	}
	d.Options = options
	return d, nil
}

// coreDraft is configured as the core is. The tools are those of the CPU backend.
func (s Setup) coreDraft(t tools.Tools, name string) (*draft, error) {
	d := s.newDraft(t, name)
	d.hooked = "ggml-base ggml"
	if d.Naming.prefix != "" {
		d.eachTarget += fmt.Sprintf(privateName, d.Naming.prefix)
	}
	options, err := d.layerOptions(nil, matrix.CPU)
	d.Options = options
	return d, err
}

// finish works out all that follows from the draft. Each line may use the results of those above it.
func (d *draft) finish() *Spec {
	d.Folder, d.keyedFolder = d.folders()
	if d.Module.Stub != nil {
		d.stub = &stub{Stub: *d.Module.Stub, compiler: d.Compiler, dir: d.Folder.linkDir()}
	}
	d.hook = d.makeHook()
	d.env = d.makeEnv()
	d.variables = d.makeVariables()
	d.Inputs = d.makeInputs()
	d.Launchers = d.table.For(launch.Tree{
		Platform:      d.Platform,
		Family:        d.Family,
		Module:        d.Module,
		CXX:           d.Compiler.CXX[0],
		Locked:        d.WholeLocked(),
		MemoryPerStep: d.Needs.MemoryPerJob,
		Cache:         d.cache,
		Dir:           string(d.Folder),
		Source:        d.Folder.Source(),
		Self:          d.Folder.self(),
		Portable:      d.Portable,
		HiddenInputs:  d.hiddenInputs(),
	})
	return &d.Spec
}
