// Command companion is shipped beside libggml as ggmlpack-chooser. It chooses and tries backends as the loader does,
// and prints the plan that the layer in libggml follows. Run by hand, it prints the plan for its own folder.
//
// With --serve it reads one request, as a line of JSON, and writes lines of JSON: progress, and then the plan.
// It gives up when its input ends or brings anything more.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/loader"
	_ "github.com/ggmlpack/ggmlpack/loader/https" // Parts are downloaded on demand.
)

func main() {
	loader.Init()
	// The layer starts this program by the path that it knows the bundle by, which may lead through links.
	self := os.Args[0]
	err := error(nil)
	if !filepath.IsAbs(self) {
		self, err = os.Executable()
	}
	switch folder, args := filepath.Dir(self), os.Args[1:]; {
	case err != nil:
	case slices.Equal(args, []string{"--serve"}):
		err = serve(folder)
	case len(args) == 0:
		err = show(folder)
	default:
		fmt.Fprintln(os.Stderr,
			"This program takes no arguments. It prints what the libggml beside it would load on this machine.")
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func show(folder string) error {
	reply := request{}.answer(context.Background(), folder, nil)
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	if err := out.Encode(reply); err != nil || reply.Error == "" {
		return err
	}
	return fmt.Errorf("%s", reply.Error)
}

func serve(folder string) error {
	input := bufio.NewReader(os.Stdin)
	line, err := input.ReadBytes('\n')
	if err != nil {
		return err
	}
	var asked request
	if err := json.Unmarshal(line, &asked); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = input.ReadByte()
		cancel()
	}()
	out := json.NewEncoder(os.Stdout)
	if asked.Update {
		return out.Encode(asked.update(ctx, folder, reportTo(out)))
	}
	if asked.Measure {
		return out.Encode(asked.measure(ctx, folder))
	}
	return out.Encode(asked.answer(ctx, folder, reportTo(out)))
}

// reportTo passes on each part's first and last report, and ten a second between them.
func reportTo(out *json.Encoder) func(loader.Progress) {
	var mu sync.Mutex
	last := map[string]time.Time{}
	return func(p loader.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if p.Done == p.Total || time.Since(last[p.Part]) >= 100*time.Millisecond {
			last[p.Part] = time.Now()
			_ = out.Encode(map[string]any{"progress": map[string]any{"part": p.Part, "done": p.Done, "total": p.Total}})
		}
	}
}
