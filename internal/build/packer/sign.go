package packer

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// HasSignatures reports whether the platform's binaries carry a signature of their own.
func HasSignatures(platform matrix.Platform) bool {
	return platform.OS() == "windows" || platform.OS() == "darwin"
}

// Sign runs the configured command on copies of our own PE and Mach-O files, and returns the inputs with those in place.
// A signature is never the same twice, so each is kept: otherwise every build would change every hash.
func (p Packer) Sign(ctx context.Context, platform matrix.Platform, inputs []release.Input) ([]release.Input, error) {
	if len(p.Config.Sign) == 0 || !HasSignatures(platform) {
		return inputs, nil
	}
	signed := slices.Clone(inputs)
	for i, input := range inputs {
		// A hardened macOS program loads only libraries of its own signer, and the compiler's have none.
		if _, vendors := toolchains.RuntimeOf(input.Path); vendors && platform.OS() != "darwin" || !IsBinary(input.Role) {
			continue
		}
		name := path.Base(input.Path)
		sum, _, err := fsutil.HashFile(input.Source)
		if err != nil {
			return nil, err
		}
		signer, err := p.signer(ctx, platform, input, sum)
		if err != nil {
			return nil, fmt.Errorf("signing %s: %w", name, err)
		}
		key := cache.Inputs{"signature of": name + " " + sum, "command": proc.Quote(p.Config.Sign...), "signer": signer}
		for _, argument := range p.Config.Sign {
			// An argument may name a script or entitlements, which the signer does not show.
			if !filepath.IsAbs(argument) {
				argument = filepath.Join(filepath.Dir(p.Config.Path), argument)
			}
			key["command"] += hashIfFile(argument)
		}
		_, entry, err := cache.Remember(p.Parts, key, func(dir string) (bool, error) {
			return true, p.signCopy(ctx, input.Source, filepath.Join(dir, name), sum)
		})
		if err != nil {
			return nil, fmt.Errorf("signing %s: %w", name, err)
		}
		signed[i].Source = entry.Path(name)
	}
	return signed, nil
}

func (p Packer) signCopy(ctx context.Context, original, copied, unsignedSum string) error {
	if err := fsutil.Copy(copied, original); err != nil {
		return err
	}
	command := slices.Clone(p.Config.Sign)
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], "{file}", copied)
	}
	cmd := proc.Command(ctx, command[0], command[1:]...)
	cmd.Dir = filepath.Dir(p.Config.Path)
	if _, err := proc.Output(ctx, cmd); err != nil {
		return err
	}
	if sum, _, err := fsutil.HashFile(copied); err != nil || sum == unsignedSum {
		return fmt.Errorf("%s left the file unchanged; the command must sign {file} in place", command[0])
	}
	return nil
}
