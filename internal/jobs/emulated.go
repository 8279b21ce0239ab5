package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// EmulatedCheck checks each CPU level of another platform, under qemu or wine.
type EmulatedCheck struct {
	From                      From
	Platform, Runner, Sysroot string
}

type levelOutcome struct {
	Level string `json:"level"`
	// Status is "ok", "failed" or "not-run".
	Status   string          `json:"status"`
	RanOn    string          `json:"ran_on,omitempty"`
	Message  string          `json:"message,omitempty"`
	Products []loader.Result `json:"products,omitempty"`
}

// Emulated holds the choice and the devices of the best level that passed.
type Emulated struct {
	loader.Choice
	Devices []loader.Device `json:"devices"`
	Levels  []levelOutcome  `json:"levels"`
	OK      bool            `json:"ok"`
}

// Run does the job.
func (c EmulatedCheck) Run(ctx context.Context, progress *ui.Progress) (*Emulated, error) {
	platform, err := matrix.ParsePlatform(c.Platform)
	if err != nil {
		return nil, err
	}
	source, options, err := c.From.Locate(progress)
	if err != nil {
		return nil, err
	}
	cache, err := fsutil.CacheRoot()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ggmlpack-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	index, err := loader.InstallAll(ctx, source, dir, platform, append(options, loader.Only(matrix.CPU))...)
	progress.EndTransfers()
	if err != nil {
		return nil, err
	}
	result := Emulated{}
	result.Choice = loader.Choice{
		Platform: platform,
		GGML:     index.GGML,
		Project:  index.Project,
		Chosen:   []matrix.Backend{},
		Rejected: []loader.Rejection{},
	}
	machine, unavailable := c.prepare(ctx, progress, cache, platform)
	if fault.IsInput(unavailable) {
		return nil, unavailable
	}
	for _, part := range index.Parts {
		if part.Kind != bundles.KindLevel {
			continue
		}
		outcome := levelOutcome{Level: part.Level, Status: "not-run"}
		if unavailable != nil {
			outcome.Message = unavailable.Error()
		} else {
			outcome = c.checkLevel(ctx, progress, machine, dir, part.Level, &result)
		}
		result.Levels = append(result.Levels, outcome)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	has := func(status string) bool {
		return slices.ContainsFunc(result.Levels, func(o levelOutcome) bool { return o.Status == status })
	}
	if has("failed") {
		err = fmt.Errorf("a level of %s does not work", platform)
	} else if !has("ok") {
		err = fmt.Errorf("no level of %s could be run here", platform)
	}
	result.OK = err == nil
	return &result, err
}

func (c *EmulatedCheck) prepare(
	ctx context.Context,
	progress *ui.Progress,
	cache string,
	platform matrix.Platform,
) (machine *emulate.Machine, err error) {
	defer progress.Start("preparing to run " + string(platform) + " programs").End()
	if machine, err = emulate.New(ctx, cache, platform, c.Sysroot); err != nil {
		return nil, err
	}
	if c.Runner == "" {
		c.Runner, err = emulate.BuildRunner(ctx, cache, platform)
		return machine, err
	}
	if _, err := os.Stat(c.Runner); err != nil {
		return nil, fault.Inputf("--runner: %w", err)
	}
	c.Runner, err = filepath.Abs(c.Runner)
	return machine, err
}

func (c *EmulatedCheck) checkLevel(
	ctx context.Context,
	progress *ui.Progress,
	machine *emulate.Machine,
	dir, level string,
	result *Emulated,
) levelOutcome {
	model := machine.Model(level)
	outcome := levelOutcome{Level: level, Status: "failed", RanOn: machine.Name(model)}
	defer progress.Start("checking " + level + " on " + outcome.RanOn).End()
	backends := cmp.Or(strings.Join(c.From.Backends, ","), "cpu")
	cmd := machine.Command(ctx, model, c.Runner, "check", machine.Path(dir), "--json", "--level", level,
		"--backend", backends)
	if backends != "cpu" {
		// Wine reaches Vulkan through its display driver.
		cmd.Env = append(cmd.Env, "DISPLAY="+os.Getenv("DISPLAY"))
	}
	output, err := proc.Output(ctx, cmd)
	var report struct {
		Checked
		Error string `json:"error"`
	}
	if parseErr := json.Unmarshal(output, &report); parseErr != nil {
		outcome.Message = cmp.Or(err, parseErr).Error()
		return outcome
	}
	outcome.Products = report.Products
	outcome.Message = report.Error
	switch {
	case report.OK:
		outcome.Status = "ok"
		result.Choice = report.Choice
		result.Devices = report.Devices
	case len(report.Rejected) == 1 && report.Rejected[0].Backend == matrix.CPU && report.Rejected[0].Reason == loader.ReasonCPUFeatures:
		outcome.Status = "not-run"
		outcome.Message = "no emulator here, and not this CPU, has all its instructions"
	case outcome.RanOn == "wine" && os.Getenv("DISPLAY") == "" && slices.ContainsFunc(report.Rejected, vulkanDriverFailed):
		outcome.Message = "wine has no Vulkan without an X display; set DISPLAY, or run this under xvfb-run"
	case outcome.Message == "" && err != nil:
		outcome.Message = err.Error()
	}
	return outcome
}

func vulkanDriverFailed(r loader.Rejection) bool {
	return r.Backend == matrix.Vulkan && r.Reason == loader.ReasonDriverFailed
}
