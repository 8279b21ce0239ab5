package cudasplit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split/devicetext"
)

// The targets of major version 8 share the front end of compute_80. From the same text, cicc writes the same PTX for
// each, but for which values it computes again rather than keep in a register. That has been compared for no other
// version: 9 has one target, and 12's are each for one chip.
const (
	baseName = "compute_80"
	baseArch = "800"
)

var inFamily = regexp.MustCompile(`^compute_8[1-9]$`)

// isOfFamily takes a target as CMake spells it, such as 86-real.
func isOfFamily(target string) bool {
	number, _, _ := strings.Cut(target, "-")
	name := "compute_" + number
	return name == baseName || inFamily.MatchString(name)
}

// planBase returns the front end that a target may share, or nil. It is the same whichever targets are built.
func (j *job) planBase(ctx context.Context, target *virtualTarget) (*frontEnd, error) {
	if !inFamily.MatchString(target.cicc.Value("-arch")) {
		return nil, nil
	}
	base, err := j.planFrontEnd(ctx, &virtualTarget{
		preprocess: target.preprocess.Defining(arch, baseArch),
		cicc:       target.cicc.With("-arch", baseName),
	})
	if isRefusal(err) {
		return nil, nil
	}
	return base, err
}

// shareFrontEnd gives f the result of its base, if no kernel reaches a difference between their texts.
func (j *job) shareFrontEnd(ctx context.Context, f *frontEnd) error {
	base := f.base
	guarded, ok := devicetext.Guard(base.text, withBaseNumbers(f.text))
	if !ok {
		return nil
	}
	hasGuards := len(guarded) > len(base.text)
	if hasGuards || base.ptx == nil {
		// A guard that no kernel reaches leaves no trace, so this is the base's own result too.
		var messages bytes.Buffer
		err := j.runCICC(ctx, base, guarded, &messages)
		if isRefusal(err) {
			return nil
		}
		if err != nil {
			return err
		}
		if bytes.Contains(base.ptx, []byte(devicetext.GuardName)) {
			return errors.New("nvcc has compiled a use of a host variable in device code; build with --toolchain system")
		}
		if !hasGuards {
			_, _ = messages.WriteTo(j.Stderr)
		}
	}
	fmt.Fprintf(j.Stderr, "%s: %s shares the front end of %s\n", j.Name, f.name(), baseName)
	f.ptx = bytes.Replace(base.ptx, targetLine(baseName), targetLine(f.name()), 1)
	f.stub = base.stub
	return nil
}

// isRefusal tells a tool that has judged its input from one that was killed or could not start.
func isRefusal(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Exited()
}

func targetLine(name string) []byte { return []byte("\n.target sm_" + name[len("compute_"):]) }

// ggml puts the target's number in a message, and the list of targets in two functions for the host. Plain nvcc has
// one list for all targets, so no kernel depends on it.
var (
	numberInMessage = regexp.MustCompile(`(no_device_code\(.*, __FUNCTION__, )8\d0, "8\d0"`)
	numberInList    = regexp.MustCompile(`(_arch_impl\(arch, (?:0, )?)8\d0`)
)

// withBaseNumbers returns a text with the base's number in those places.
func withBaseNumbers(text []byte) []byte {
	text = numberInMessage.ReplaceAll(text, []byte(`${1}`+baseArch+`, "`+baseArch+`"`))
	return numberInList.ReplaceAll(text, []byte(`${1}`+baseArch))
}
