package cudasplit

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// frontEnd is cicc's work for one virtual target, which gives both its machine code and its PTX.
type frontEnd struct {
	// text is the preprocessed source. cicc runs in the scratch folder, under fixed file names.
	text []byte
	cicc split.Command
	// base is another target's front end whose result may serve this one too.
	base *frontEnd

	ptx, stub []byte
}

// name is the virtual target's, such as compute_86.
func (f *frontEnd) name() string { return f.cicc.Value("-arch") }

// planFrontEnd preprocesses the file for a target, unless that has been done.
func (j *job) planFrontEnd(ctx context.Context, target *virtualTarget) (*frontEnd, error) {
	name := target.cicc.Value("-arch")
	if f := j.frontEnds[name]; f != nil {
		return f, nil
	}
	text, err := j.preprocessDevice(ctx, target.preprocess)
	if err != nil {
		return nil, err
	}
	cicc := j.withPortableNames(target.cicc).Replacing(target.preprocess.Value("-o"), textFile)
	f := &frontEnd{
		text: text,
		cicc: cicc.With("-o", ptxFile, "--include_file_name", embedFile, "--gen_c_file_name", "device.c",
			"--gen_device_file_name", "device.gpu"),
	}
	j.frontEnds[name] = f
	f.base, err = j.planBase(ctx, target)
	return f, err
}

// runFrontEnd gives f its result, unless it has one.
func (j *job) runFrontEnd(ctx context.Context, f *frontEnd) error {
	if f.ptx == nil && f.base != nil {
		if err := j.shareFrontEnd(ctx, f); err != nil {
			return err
		}
	}
	if f.ptx != nil {
		return nil
	}
	return j.runCICC(ctx, f, f.text, j.Stderr)
}

func (j *job) runCICC(ctx context.Context, f *frontEnd, text []byte, messages io.Writer) error {
	if err := os.WriteFile(j.Temp(textFile), text, 0o644); err != nil {
		return err
	}
	cmd := j.Command(ctx, j.Scratch, f.cicc)
	cmd.Stdout = messages
	cmd.Stderr = messages
	if err := cmd.Run(); err != nil {
		return err
	}
	var ptxErr, stubErr error
	f.ptx, ptxErr = os.ReadFile(j.Temp(ptxFile))
	f.stub, stubErr = os.ReadFile(j.Temp(stubFile))
	return errors.Join(ptxErr, stubErr)
}
