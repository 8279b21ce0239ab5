package split

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Job is the work on one source file.
type Job struct {
	Settings
	// Dir is where the compiler's command would run, and Scratch holds the files that pass between its steps.
	Dir, Scratch string
	Env          []string
	Stderr       io.Writer
	// Name is the source file's path in the tree.
	Name string

	// api starts the names of the runtime's functions, and folder holds the launcher's own files.
	api, folder string
	// places pairs each folder that differs between machines with what stands for it, the narrower ones last.
	places [][2]string
	// read holds the files that the halves include, for Ninja.
	read map[string]bool
}

// start readies the job for a source file. The caller removes j.Scratch.
func (j *Job) start(source string) error {
	// The tools find themselves through any symbolic link on the way.
	installed, err := filepath.EvalSymlinks(filepath.Join(j.Cache, Toolchains))
	if err != nil {
		return err
	}
	j.places = [][2]string{{j.Cache + "/", ""}, {installed + "/", Toolchains}, {j.Tree + "/", ""}}
	j.Name = j.Portable(source)
	j.read = map[string]bool{}
	j.Scratch, err = os.MkdirTemp(j.folder, "file-")
	return err
}

// OwnHeaders returns the folder of [Compiler.Headers].
func (j *Job) OwnHeaders() string { return filepath.Join(j.folder, "include") }

// Temp returns the path of a file in the scratch folder.
func (j *Job) Temp(name string) string { return filepath.Join(j.Scratch, name) }

// Toolchains starts the portable path of each file that the lock provides.
const Toolchains = "toolchains/"

// Portable takes the places of the tree and the cache out of text.
func (j *Job) Portable(text string) string {
	var pairs []string
	for _, place := range slices.Backward(j.places) {
		pairs = append(pairs, place[:]...)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// PortableMacros does the same for __FILE__. The last match wins.
func (j *Job) PortableMacros() []string {
	var flags []string
	for _, place := range j.places {
		flags = append(flags, "-ffile-prefix-map="+place[0]+"="+place[1])
	}
	return flags
}

// Command returns a step that runs in dir, with its messages passed on.
func (j *Job) Command(ctx context.Context, dir string, c Command) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Dir = dir
	cmd.Env = j.Env
	cmd.Stderr = j.Stderr
	return cmd
}

// Run runs the commands in dir, up to the first that fails.
func (j *Job) Run(ctx context.Context, dir string, commands ...Command) error {
	for _, c := range commands {
		cmd := j.Command(ctx, dir, c)
		cmd.Stdout = j.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}
