package cudasplit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split/devicetext"
)

// A cache entry holds imageFile and these two, all as NVIDIA's tools wrote them.
const (
	entryFormat = "1"
	// storedStub is the code with which nvcc's host half launches and registers the kernels.
	storedStub = "stub.c.zst"
	// storedDeclarations is the PTX without the bodies of its functions and the values of its variables.
	storedDeclarations = "declarations.ptx.zst"
)

// deviceHalf returns the file's images, and compiles those that the store lacks.
func (j *job) deviceHalf(ctx context.Context, s *steps) ([]*image, error) {
	images, err := j.planImages(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := j.checkSameOnPlatform(ctx, images); err != nil {
		return nil, err
	}
	if err := os.WriteFile(j.Temp(moduleIDFile), []byte(j.moduleID()), 0o644); err != nil {
		return nil, err
	}
	// The newest target goes first, as its test for sharing a front end also gives the older ones their PTX.
	newestFirst := func(a, b *image) int { return cmp.Compare(b.front.name(), a.front.name()) }
	for _, im := range slices.SortedStableFunc(slices.Values(images), newestFirst) {
		entry, err := j.Stored(ctx, j.key(im), func(dir string) error { return j.compileImage(ctx, im, dir) })
		if err != nil {
			return nil, err
		}
		if err := im.load(entry); err != nil {
			return nil, err
		}
	}
	return images, nil
}

// checkSameOnPlatform fails if the platform's own compiler would see other device code than this machine's does.
func (j *job) checkSameOnPlatform(ctx context.Context, images []*image) error {
	checked := map[*virtualTarget]bool{}
	for _, im := range images {
		if j.CrossCXX == "" || checked[im.target] {
			continue
		}
		checked[im.target] = true
		there, err := j.preprocessDevice(ctx, j.byCrossCompiler(im.target.preprocess))
		if err != nil {
			return err
		}
		if err := devicetext.Compare(im.front.text, there, split.Toolchains, j.Clang != ""); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) compileImage(ctx context.Context, im *image, dir string) error {
	fmt.Fprintf(j.Stderr, "%s: compiling device code for %s\n", j.Name, im.name)
	if err := j.runFrontEnd(ctx, im.front); err != nil {
		return err
	}
	if err := os.WriteFile(j.Temp(ptxFile), im.front.ptx, 0o644); err != nil {
		return err
	}
	var commands []split.Command
	if im.ptxas != nil {
		commands = append(commands, im.ptxas)
	}
	if err := j.Run(ctx, j.Scratch, append(commands, im.fatbinary)...); err != nil {
		return err
	}
	declarations := declarationsOf(im.front.ptx)
	return errors.Join(
		fsutil.Copy(filepath.Join(dir, imageFile), j.Temp(imageFile)),
		os.WriteFile(filepath.Join(dir, storedStub), zstd.EncodeTo(nil, im.front.stub), 0o644),
		os.WriteFile(filepath.Join(dir, storedDeclarations), zstd.EncodeTo(nil, declarations), 0o644))
}

func (im *image) load(entry *cache.Entry) (err error) {
	unpacked := func(name string) ([]byte, error) {
		data, err := os.ReadFile(entry.Path(name))
		if err != nil {
			return nil, err
		}
		return zstd.DecodeTo(nil, data)
	}
	if im.fatbin, err = os.ReadFile(entry.Path(imageFile)); err != nil {
		return err
	}
	if im.stub, err = unpacked(storedStub); err != nil {
		return err
	}
	declarations, err := unpacked(storedDeclarations)
	if err != nil {
		return err
	}
	im.symbols, err = parseDeclarations(declarations)
	return err
}

// byCrossCompiler hands a preprocessing step to the platform's gcc. The toolkit's headers must not turn MinGW away.
func (j *job) byCrossCompiler(step split.Command) split.Command {
	return step.Replacing(step[0], j.CrossCXX).Plus("-w", "-D__NV_NO_HOST_COMPILER_CHECK", "-idirafter", j.OwnHeaders())
}
