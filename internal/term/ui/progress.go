// Package ui reports progress: live bars on a terminal, plain lines in a log.
package ui

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

// logInterval is how often a task that is still running says so in a log.
const logInterval = 15 * time.Second

// Progress is safe for use by many goroutines. A nil *Progress reports nothing.
type Progress struct {
	mu      sync.Mutex
	out     io.Writer
	live    bool
	bars    *mpb.Progress
	running int

	transfersMu sync.Mutex
	transfers   map[string]*Task
}

// New returns a Progress that writes to out. If out is one already, it is returned, so that all tasks share its bars.
func New(out io.Writer) *Progress {
	if p, ok := out.(*Progress); ok {
		return p
	}
	file, ok := out.(*os.File)
	return &Progress{
		out:       out,
		transfers: map[string]*Task{},
		live:      ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb",
	}
}

// Printf writes one line, above the bars if there are any.
func (p *Progress) Printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// Write takes whole lines, as from a logger, and leaves out any secret in them.
func (p *Progress) Write(lines []byte) (int, error) {
	if p == nil {
		return len(lines), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	out := p.out
	if p.bars != nil {
		out = p.bars
	}
	if _, err := io.WriteString(out, redact.Text(string(lines))); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// Task is one long piece of work.
type Task struct {
	progress *Progress
	name     string
	started  time.Time
	bar      *mpb.Bar
	stop     chan struct{}

	mu          sync.Mutex
	done, total int64
}

// Start announces a task. The caller must call End.
func (p *Progress) Start(name string) *Task {
	task := &Task{progress: p, name: name, started: time.Now(), stop: make(chan struct{})}
	if p == nil {
		return task
	}
	if !p.live {
		p.Printf("%s ...", name)
		go task.log()
		return task
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running++
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(30))
	}
	task.bar = p.bars.AddBar(0,
		mpb.PrependDecorators(decor.Name(name, decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return task.status() })))
	return task
}

// Set records how much of the task is done, in any unit.
func (t *Task) Set(done, total int64) {
	t.mu.Lock()
	t.done = done
	t.total = total
	t.mu.Unlock()
	if t.bar != nil {
		t.bar.SetTotal(total, false)
		t.bar.SetCurrent(done)
	}
}

// End removes the task from view, whether or not it succeeded.
func (t *Task) End() {
	close(t.stop)
	if t.bar == nil {
		return
	}
	t.bar.Abort(true)
	p := t.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	if p.running == 0 {
		p.bars.Wait()
		p.bars = nil
	}
}

func (t *Task) log() {
	ticker := time.NewTicker(logInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			t.progress.Printf("%s: %s", t.name, t.status())
		case <-t.stop:
			return
		}
	}
}

func (t *Task) status() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	elapsed := time.Since(t.started).Round(time.Second)
	if t.total == 0 {
		return elapsed.String()
	}
	return fmt.Sprintf("%d%% after %s", 100*t.done/t.total, elapsed)
}
