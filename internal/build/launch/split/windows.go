package split

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mingwABI makes objects that link to the libstdc++ of MinGW's gcc, which emulates thread-local storage.
var mingwABI = []string{"--target=x86_64-w64-windows-gnu", "-femulated-tls"}

// CompileForWindows writes the object of a host half, which registers each kernel under the device code's name for it.
// frontEnd is clang's command for that half, with no output. It must launch kernels as CUDA 9 did.
func (j *Job) CompileForWindows(ctx context.Context, frontEnd Command, code []Code, object string) error {
	asText := frontEnd.Plus("-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-")
	ir, err := j.Command(ctx, j.Dir, asText).Output()
	if err != nil {
		return err
	}
	module, err := readIR(string(ir), j.api)
	if err != nil {
		return err
	}
	partners, err := FindPartners(module.registered, code)
	if err != nil {
		return err
	}
	renamed := j.Temp("host.ll")
	if err := os.WriteFile(renamed, []byte(module.renamed(partners)), 0o644); err != nil {
		return err
	}
	backEnd := Command{j.Clang, "-c", renamed, "-o", object}.Plus(mingwABI...)
	for _, flag := range frontEnd {
		if strings.HasPrefix(flag, "-O") {
			backEnd = backEnd.Plus(flag)
		}
	}
	return j.Run(ctx, j.Dir, backEnd)
}

// WindowsFlags returns the flags that make clang compile for Windows, against the C and C++ libraries of the platform's gcc.
func (j *Job) WindowsFlags(ctx context.Context) ([]string, error) {
	resources, err := j.Command(ctx, j.Dir, Command{j.Clang, "-print-resource-dir"}).Output()
	if err != nil {
		return nil, err
	}
	ask := j.Command(ctx, j.Dir, Command{j.CrossCXX, "-x", "c++", "-E", "-v", os.DevNull})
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
		case strings.Contains(j.Portable(folder), "/c++"):
			flags = append(flags, "-isystem", folder)
		case !strings.Contains(j.Portable(folder), "/lib/gcc/"):
			flags = append(flags, "-idirafter", folder)
		}
	}
	return slices.Concat(mingwABI, flags), err
}
