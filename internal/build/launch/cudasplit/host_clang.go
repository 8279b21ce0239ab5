package cudasplit

import (
	"context"
	"embed"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// headers adapt the Linux toolkit's headers to clang and MinGW.
//
//go:embed include
var headers embed.FS

// hostHalfByClang compiles the host half for Windows, and has it register each kernel under nvcc's name.
func (j *job) hostHalfByClang(ctx context.Context, s *steps, images []*image, object string) error {
	forWindows, err := j.WindowsFlags(ctx)
	if err != nil {
		return err
	}
	// The project's flags are those that nvcc would give its host compiler, less the ones that say it is nvcc.
	flags := s.hostPreprocess[1:].Without("-o", "-x", "-include")
	flags = flags.Dropping("-E", "-W", "-fPIC", "-D__CUDACC", "-D__NVCC", "-D__NV_",
		"-D__CUDA_API_")
	frontEnd := slices.Concat(
		split.Command{j.Clang, "-x", "cuda", "--cuda-host-only", "--offload-arch=sm_75", "-nocudalib", "-w"},
		forWindows,
		[]string{
			"--cuda-path=" + split.Command(j.Env).After("TOP="),
			"-I" + j.OwnHeaders(),
			"-include",
			filepath.Join(j.OwnHeaders(), "launch.h"),
			// Later releases put a template's constraints into its name, which nvcc does not.
			"-fclang-abi-compat=17",
			// Only for such an old toolkit does clang spell out each parameter's offset and size.
			"-Xclang",
			"-target-sdk-version=9.0",
			"-Xclang",
			"-fcuda-include-gpubinary",
			"-Xclang",
			j.Temp(fatbinFile),
		},
		flags,
		j.PortableMacros(),
	)
	// What only the host half includes shows in no device text.
	text, err := j.Command(ctx, j.Dir,
		j.byCrossCompiler(s.hostPreprocess).Without("-o").Plus("-fdirectives-only")).Output()
	if err != nil {
		return err
	}
	j.NoteIncludes(text)
	return j.CompileForWindows(ctx, frontEnd, codeOf(images), object)
}
