package cudasplit

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// headers adapt the Linux toolkit's headers to clang and MinGW.
//
//go:embed include
var headers embed.FS

func (s Settings) ownHeaders() string { return filepath.Join(filepath.Dir(s.path()), "include") }

// mingwABI makes objects that link to the libstdc++ of MinGW's gcc, which emulates thread-local storage.
var mingwABI = []string{"--target=x86_64-w64-windows-gnu", "-femulated-tls"}

// hostHalfByClang compiles the host half for Windows, and has it register each kernel under nvcc's name.
func (j *job) hostHalfByClang(ctx context.Context, s *steps, images []*image, object string) error {
	system, err := j.mingwHeaders(ctx)
	if err != nil {
		return err
	}
	// The project's flags are those that nvcc would give its host compiler, less the ones that say it is nvcc.
	flags := s.hostPreprocess[1:].without("-o", "-x", "-include")
	flags = flags.dropping("-E", "-W", "-fPIC", "-D__CUDACC", "-D__NVCC", "-D__NV_",
		"-D__CUDA_API_")
	frontEnd := slices.Concat(
		command{j.Clang, "-x", "cuda", "--cuda-host-only", "--offload-arch=sm_75", "-nocudalib", "-w"},
		mingwABI,
		system,
		[]string{
			"--cuda-path=" + command(j.env).after("TOP="),
			"-I" + j.ownHeaders(),
			"-include",
			filepath.Join(j.ownHeaders(), "launch.h"),
			// Later releases put a template's constraints into its name, which nvcc does not.
			"-fclang-abi-compat=17",
			// Only for such an old toolkit does clang spell out each parameter's offset and size.
			"-Xclang",
			"-target-sdk-version=9.0",
			"-Xclang",
			"-fcuda-include-gpubinary",
			"-Xclang",
			j.temp(fatbinFile),
			"-Xclang",
			"-disable-llvm-passes",
			"-S",
			"-emit-llvm",
			"-o",
			"-",
		},
		flags,
		j.portableMacros(),
	)
	ir, err := j.command(ctx, j.dir, frontEnd).Output()
	if err != nil {
		return err
	}
	module, err := readIR(string(ir))
	if err != nil {
		return err
	}
	partners, err := findPartners(module.registered, images)
	if err != nil {
		return err
	}
	// What only the host half includes shows in no device text.
	text, err := j.command(ctx, j.dir,
		j.byCrossCompiler(s.hostPreprocess).without("-o").plus("-fdirectives-only")).Output()
	j.noteIncludes(text)
	if err := errors.Join(err, os.WriteFile(j.temp("host.ll"), []byte(module.renamed(partners)), 0o644)); err != nil {
		return err
	}
	optimisation := slices.DeleteFunc(
		slices.Clone(flags),
		func(flag string) bool { return !strings.HasPrefix(flag, "-O") },
	)
	return j.run(ctx, j.dir,
		slices.Concat(command{j.Clang, "-c", j.temp("host.ll"), "-o", object}, mingwABI, optimisation))
}

// mingwHeaders returns the flags that make clang read the C and C++ libraries of the platform's gcc.
func (j *job) mingwHeaders(ctx context.Context) ([]string, error) {
	resources, err := j.command(ctx, j.dir, command{j.Clang, "-print-resource-dir"}).Output()
	if err != nil {
		return nil, err
	}
	ask := j.command(ctx, j.dir, command{j.CrossCXX, "-x", "c++", "-E", "-v", os.DevNull})
	ask.Stderr = nil
	answer, err := ask.CombinedOutput()
	_, folders, _ := strings.Cut(string(answer), "<...> search starts here:\n")
	folders, _, _ = strings.Cut(folders, "End of search list.")
	flags := []string{
		"-nostdlibinc",
		"-isystem",
		filepath.Join(strings.TrimSpace(string(resources)), "include", "cuda_wrappers"),
	}
	for folder := range strings.Lines(folders) {
		// The rest of gcc's own folder holds the headers of which each compiler brings its own.
		switch folder = filepath.Clean(strings.TrimSpace(folder)); {
		case strings.Contains(j.portable(folder), "/c++"):
			flags = append(flags, "-isystem", folder)
		case !strings.Contains(j.portable(folder), "/lib/gcc/"):
			flags = append(flags, "-idirafter", folder)
		}
	}
	return flags, err
}
