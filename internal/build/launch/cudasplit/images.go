package cudasplit

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// image is one file's machine code or PTX for one GPU target.
type image struct {
	// name is the target's, such as sm_86 or compute_90.
	name   string
	target *virtualTarget
	front  *frontEnd
	// The commands run in the scratch folder, under fixed file names. PTX has no ptxas.
	ptxas, fatbinary split.Command

	fatbin, stub []byte
	symbols      map[string]split.Symbol
}

// The files in the scratch folder. Some of the names end up in nvcc's output.
const (
	textFile     = "device.ii"
	ptxFile      = "device.ptx"
	cubinFile    = "device.cubin"
	imageFile    = "image.fatbin"
	stubFile     = "stub.c"
	embedFile    = "fatbin.c"
	moduleIDFile = "module_id"
)

var imageOption = regexp.MustCompile(`^--image3=kind=(elf|ptx),sm=(\w+),file=(.+)$`)

// planImages preprocesses the file for each target, and returns the images in the order of nvcc's fatbin.
func (j *job) planImages(ctx context.Context, s *steps) ([]*image, error) {
	var images []*image
	for _, word := range s.fatbinary {
		if !strings.HasPrefix(word, "--image") {
			continue
		}
		match := imageOption.FindStringSubmatch(word)
		if match == nil {
			return nil, errUnknownSteps
		}
		kind := match[1]
		sm := match[2]
		ptx := match[3]
		im := &image{name: "compute_" + sm}
		packed := ptxFile
		if ptxas := s.ptxas[match[3]]; ptxas != nil {
			ptx = ptxas[slices.IndexFunc(ptxas, func(word string) bool { return path.Ext(word) == ".ptx" })]
			im.name = "sm_" + sm
			im.ptxas = ptxas.Replacing(ptx, ptxFile).With("-o", cubinFile)
			packed = cubinFile
		}
		i := slices.IndexFunc(s.targets, func(t *virtualTarget) bool { return t.cicc.Value("-o") == ptx })
		if i < 0 {
			return nil, errUnknownSteps
		}
		im.target = s.targets[i]
		im.fatbinary = s.fatbinary.Dropping("--image", "--create", "--embedded-fatbin").
			Plus("--create="+imageFile, fmt.Sprintf("--image3=kind=%s,sm=%s,file=%s", kind, sm, packed))
		var err error
		im.front, err = j.planFrontEnd(ctx, im.target)
		if err != nil {
			return nil, err
		}
		images = append(images, im)
	}
	return images, nil
}

// preprocessDevice returns the portable text of a target's device half, as if no other target were built.
func (j *job) preprocessDevice(ctx context.Context, step split.Command) ([]byte, error) {
	if j.CrossCXX != "" {
		// Flags such as -march are meant for one of the two compilers.
		step = step.Dropping("-m")
	}
	// gcc would call each header by the shorter of two paths, and which that is depends on the machine.
	step = step.Defining(archList, step.Definition(arch)).Without("-o").Plus("-fno-canonical-system-headers")
	text, err := j.Command(ctx, j.Dir, step.Plus(j.PortableMacros()...)).Output()
	j.NoteIncludes(text)
	return []byte(j.Portable(string(text))), err
}

// withPortableNames adapts a command of cudafe++ or cicc.
func (j *job) withPortableNames(c split.Command) split.Command {
	return c.With("--orig_src_file_name", j.Name, "--orig_src_path_name", j.Name, "--module_id_file_name",
		moduleIDFile, "--stub_file_name", stubFile)
}

var notInName = regexp.MustCompile(`\W`)

// moduleID is what nvcc puts in the names of a file's static functions. Its own comes from the absolute path, and
// from the time if the file exports nothing.
func (j *job) moduleID() string {
	file := notInName.ReplaceAllString(path.Base(j.Name), "_")
	return fmt.Sprintf("_%s_%d_%s", fsutil.HashBytes([]byte(j.Name))[:8], len(file), file)
}

// key covers all that the image's commands read. The tools' paths name their packages.
func (j *job) key(im *image) cache.Key {
	inputs := cache.Inputs{
		"CUDA image": entryFormat, "text": fsutil.HashBytes(im.front.text), "module": j.moduleID(),
		"commands": j.Portable(strings.Join(slices.Concat(im.front.cicc, im.ptxas, im.fatbinary), "\n")),
	}
	if base := im.front.base; base != nil {
		inputs["text of "+base.name()] = fsutil.HashBytes(base.text)
	}
	return inputs.Key()
}

func codeOf(images []*image) []split.Code {
	var code []split.Code
	for _, im := range images {
		code = append(code, split.Code{Target: im.name, Symbols: im.symbols})
	}
	return code
}
