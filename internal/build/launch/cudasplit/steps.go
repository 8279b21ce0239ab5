package cudasplit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// The macros that nvcc defines for the target being compiled and for all targets, as in 860 and 750,860.
const (
	arch     = "__CUDA_ARCH__"
	archList = "__CUDA_ARCH_LIST__"
)

// steps are the commands that nvcc would run for a file. They name their intermediate files relative to one folder.
type steps struct {
	hostPreprocess, hostFrontEnd, hostCompile split.Command
	targets                                   []*virtualTarget
	// ptxas holds each command by the cubin that it writes.
	ptxas     map[string]split.Command
	fatbinary split.Command
}

// virtualTarget is a compute_NN for which nvcc makes PTX.
type virtualTarget struct{ preprocess, cicc split.Command }

var errUnknownSteps = errors.New(
	"nvcc's flags, such as -rdc or -dlto, ask for steps that cannot be compiled one GPU target at a time",
)

var assignment = regexp.MustCompile(`^\w+=`)

// askNVCC reads the steps from a dry run, and takes the environment that they run in from there too.
func (j *job) askNVCC(ctx context.Context, nvcc split.Command) (*steps, error) {
	cmd := j.Command(ctx, j.Dir, nvcc.Without("-MT", "-MF").Dropping("-MD").Plus("--dryrun", "--keep", "--keep-dir", "."))
	cmd.Stderr = nil
	output, err := cmd.CombinedOutput()
	if err != nil {
		_, _ = j.Stderr.Write(output)
		return nil, err
	}
	s := &steps{ptxas: map[string]split.Command{}}
	for line := range strings.Lines(string(output)) {
		line, isStep := strings.CutPrefix(strings.TrimSpace(line), "#$ ")
		if !isStep {
			continue
		}
		if assignment.MatchString(line) {
			j.Env = append(
				slices.DeleteFunc(
					slices.Clone(j.Env),
					func(old string) bool { return strings.HasPrefix(old, assignment.FindString(line)) },
				),
				line,
			)
			continue
		}
		var step split.Command
		if step, err = shellquote.Split(line); err != nil {
			return nil, fmt.Errorf("nvcc's step %s: %w", line, err)
		}
		step[0] = strings.Replace(step[0], "$CICC_PATH", split.Command(j.Env).After("CICC_PATH="), 1)
		if !filepath.IsAbs(step[0]) {
			step[0] = filepath.Join(filepath.Dir(nvcc[0]), step[0])
		}
		if !s.add(step) {
			return nil, errUnknownSteps
		}
	}
	if s.hostPreprocess == nil || s.hostFrontEnd == nil || s.hostCompile == nil || s.fatbinary == nil ||
		len(s.targets) == 0 {
		return nil, errUnknownSteps
	}
	return s, nil
}

// add files a step, and reports whether it is one of a plain compile.
func (s *steps) add(step split.Command) bool {
	switch program := filepath.Base(step[0]); {
	case slices.Contains(step, "--device-c"):
		return false
	case program == "cudafe++":
		s.hostFrontEnd = step
	case program == "cicc" && len(s.targets) > 0:
		s.targets[len(s.targets)-1].cicc = step
	case program == "ptxas":
		s.ptxas[step.Value("-o")] = step
	case program == "fatbinary":
		s.fatbinary = step
	case slices.Contains(step, "-E") && step.Definition(arch) != "":
		s.targets = append(s.targets, &virtualTarget{preprocess: step})
	case slices.Contains(step, "-E"):
		s.hostPreprocess = step
	case slices.Contains(step, "-c"):
		s.hostCompile = step
	default:
		return false
	}
	return true
}
