package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

// choiceMessages are the loader's warnings that a printed choice holds too.
var choiceMessages = []string{"backend not used", "a fault of a driver is worked around"}

// logger gives warnings as sentences, or under Verbose the whole log as it is.
func (f From) logger(progress *ui.Progress) *slog.Logger {
	if !f.Verbose {
		return slog.New(warnings{progress: progress})
	}
	return slog.New(
		slog.NewTextHandler(
			progress,
			&slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
				if attr.Key == slog.TimeKey {
					return slog.Attr{}
				}
				return attr
			}},
		),
	)
}

// showingChoice is for a command whose result holds the choice, so that no warning repeats it.
func (f From) showingChoice(progress *ui.Progress) loader.Option {
	if f.Verbose {
		return loader.LogTo(f.logger(progress))
	}
	return loader.LogTo(slog.New(warnings{progress: progress, printsChoice: true}))
}

// warnings is a log handler that writes each warning as a sentence for the person at the terminal.
type warnings struct {
	progress     *ui.Progress
	printsChoice bool
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	if w.printsChoice && slices.Contains(choiceMessages, record.Message) {
		return nil
	}
	text := "warning: " + record.Message
	cause := ""
	var details []string
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Key == "cause" {
			cause = ": " + attr.Value.String()
		} else {
			details = append(details, fmt.Sprint(attr.Key, " ", attr.Value))
		}
		return true
	})
	if len(details) > 0 {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	w.progress.Printf("%s", ui.Wrap(w.progress, text+cause))
	return nil
}
