package cudasplit

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// job is the work on one source file.
type job struct {
	Settings
	// dir is where nvcc's command would run, and scratch holds the files that pass between its steps.
	dir, scratch string
	env          []string
	stderr       io.Writer
	// name is the source file's path in the tree.
	name string
	// places pairs each folder that differs between machines with what stands for it, the narrower ones last.
	places [][2]string
	// read holds the files that the halves include, for Ninja.
	read map[string]bool
}

// start asks nvcc for its steps. The caller removes j.scratch.
func (j *job) start(ctx context.Context, nvcc command) (_ *steps, err error) {
	// The tools find themselves through any symbolic link on the way.
	installed, err := filepath.EvalSymlinks(filepath.Join(j.Cache, toolchains))
	if err != nil {
		return nil, err
	}
	j.places = [][2]string{{j.Cache + "/", ""}, {installed + "/", toolchains}, {j.Tree + "/", ""}}
	j.name = j.portable(nvcc.value("-c"))
	j.read = map[string]bool{}
	if j.scratch, err = os.MkdirTemp(filepath.Dir(j.path()), "file-"); err != nil {
		return nil, err
	}
	return j.askNVCC(ctx, nvcc)
}

func (j *job) compile(ctx context.Context, nvcc command) error {
	native, err := j.start(ctx, nvcc)
	defer os.RemoveAll(j.scratch)
	if err != nil {
		return err
	}
	images, err := j.deviceHalf(ctx, native)
	if err != nil {
		return err
	}
	if err := j.writeFatbin(images, native.hostPreprocess.definition(archList)); err != nil {
		return err
	}
	if j.Clang != "" {
		err = j.hostHalfByClang(ctx, native, images, nvcc.value("-o"))
	} else {
		err = j.hostHalfByNVCC(ctx, nvcc, native, images)
	}
	if err != nil {
		return err
	}
	return j.writeDependencies(nvcc.value("-MF"), nvcc.value("-o"))
}

func (j *job) temp(name string) string { return filepath.Join(j.scratch, name) }

// toolchains starts the portable path of each file that the lock provides.
const toolchains = "toolchains/"

// portable takes the places of the tree and the cache out of text.
func (j *job) portable(text string) string {
	var pairs []string
	for _, place := range slices.Backward(j.places) {
		pairs = append(pairs, place[:]...)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// portableMacros does the same for __FILE__. The last match wins.
func (j *job) portableMacros() []string {
	var flags []string
	for _, place := range j.places {
		flags = append(flags, "-ffile-prefix-map="+place[0]+"="+place[1])
	}
	return flags
}

func (j *job) command(ctx context.Context, dir string, c command) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Dir = dir
	cmd.Env = j.env
	cmd.Stderr = j.stderr
	return cmd
}

// run runs the commands in dir, up to the first that fails.
func (j *job) run(ctx context.Context, dir string, commands ...command) error {
	for _, c := range commands {
		cmd := j.command(ctx, dir, c)
		cmd.Stdout = j.stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}
