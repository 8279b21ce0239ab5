package build

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// reporter tells the user what a run will compile, and what it did.
type reporter struct {
	request  Request
	records  inputRecords
	progress *ui.Progress
}

// announce lists the pending parts with their rough cost and, with Explain, why no cache has them.
func (r reporter) announce(ctx context.Context, ggml string, tasks []*task) {
	tasks = withWork(tasks)
	if len(tasks) == 0 {
		r.progress.Printf("ggml %s: nothing to compile", ggml)
		return
	}
	var lines []string
	for _, t := range tasks {
		words := []string{t.job.Spec.Name}
		for _, part := range t.pending() {
			if part.planned.Level != "" {
				words = append(words, part.planned.Level)
			}
			if r.request.Explain && !r.request.Verify {
				r.progress.Printf("%s: %s", part.id(), r.records.whyNotCached(ctx, part))
			}
		}
		lines = append(lines, "  "+strings.Join(words, " "))
	}
	cost := r.totalCost(tasks)
	cores := cmp.Or(r.request.Jobs, runtime.GOMAXPROCS(0))
	wall := max(cost/time.Duration(cores), min(cost, serialStretch))
	about := "about"
	if r.records.shared != nil {
		// What objects a registry has shows only once CMake has written the commands.
		about = "at most about"
	}
	r.progress.Printf("ggml %s: to compile, in %s %s of CPU time, or %s on %d cores:\n%s",
		ggml, about, rough(cost), rough(wall), cores, strings.Join(lines, "\n"))
	if wall > time.Hour {
		r.progress.Printf(
			"to shorten it, name fewer cells or fewer gpu-targets, or use --cache-from; `ggmlpack matrix` gives each cost",
		)
	}
}

// serialStretch is about what CMake, one slow file and its link take, however many cores there are.
const serialStretch = 20 * time.Second

func rough(span time.Duration) string {
	if span < time.Minute {
		return fmt.Sprintf("%.0f s", span.Seconds())
	}
	return ui.Rough(span)
}

// totalCost is the rough CPU time of tasks that all have work. Device code that several share counts once.
func (r reporter) totalCost(tasks []*task) time.Duration {
	var cost time.Duration
	hasDeviceCode := map[string]bool{}
	for _, t := range tasks {
		if hasDeviceCode[t.job.SharedWork] {
			cost += plan.HostCost(r.estimate(t))
		} else {
			cost += r.estimate(t)
		}
		if t.job.SharesDeviceCode && t.job.SharedWork != "" {
			hasDeviceCode[t.job.SharedWork] = true
		}
	}
	return cost
}

func (r reporter) estimate(t *task) time.Duration {
	if r.request.Verify {
		return t.cost()
	}
	return r.records.estimate(t)
}

// reportObjects says how many objects a tree has just reused, and with Explain which it compiled.
func (r reporter) reportObjects(spec *cmake.Spec) {
	if r.request.Verify {
		return
	}
	compiled, reused := objects.Journal(string(spec.Folder))
	line := fmt.Sprintf("%s: objects: %d reused, %d compiled", spec.Name, reused, len(compiled))
	if r.request.Explain && len(compiled) > 0 {
		line += " (" + someOf(slices.Compact(compiled)) + ")"
	}
	if r.request.Explain || reused > 0 {
		r.progress.Printf("%s", line)
	}
}

// script returns the commands that a run would execute, in a POSIX shell's notation. Cached parts have none.
func script(tasks []*task, home matrix.Platform, run launch.Run) []string {
	var lines []string
	generated := map[string]bool{}
	first, rest := stages(tasks, home)
	for _, t := range withWork(slices.Concat(first, rest)) {
		if generator := t.job.Spec.Generator; generator != nil && !generated[generator.Name] {
			generated[generator.Name] = true
			lines = append(lines, generator.Script(run, nil)...)
		}
		lines = append(lines, t.job.Spec.Script(run, targetsOf(t.pending()))...)
	}
	return lines
}

// maxNames is how many files or parts a line names.
const maxNames = 20

func someOf(names []string) string {
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}
