package ggml

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// logLevels follows enum ggml_log_level, whose next value continues the message before.
var logLevels = []slog.Level{slog.LevelInfo, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError}

// sink joins the pieces that ggml logs into lines. There is one, as callbacks are never freed.
var sink struct {
	sync.Mutex
	callback uintptr
	logger   *slog.Logger
	level    slog.Level
	pending  string
}

// LogTo sends ggml's log to logger, a record for each line.
func (g *API) LogTo(logger *slog.Logger) {
	sink.Lock()
	defer sink.Unlock()
	sink.logger = logger
	if sink.callback == 0 {
		sink.callback = purego.NewCallback(func(level, text, _ uintptr) uintptr {
			logPiece(int(uint32(level)), dl.String(text))
			return 0
		})
	}
	g.logSet.Call(sink.callback, 0)
}

func logPiece(level int, text string) {
	sink.Lock()
	defer sink.Unlock()
	emit := func(line string) {
		line = strings.TrimSpace(line)
		if line != "" {
			sink.logger.Log(context.Background(), sink.level, line, "library", "ggml")
		}
	}
	if level < len(logLevels) {
		emit(sink.pending)
		sink.level = logLevels[level]
		sink.pending = ""
	}
	lines := strings.Split(sink.pending+text, "\n")
	for _, line := range lines[:len(lines)-1] {
		emit(line)
	}
	sink.pending = lines[len(lines)-1]
}
