package ui_test

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func TestTextWrapsBetweenWordsOnATerminalAlone(t *testing.T) {
	const message = "cuda13: it needs a driver for CUDA 13.0; install NVIDIA driver 580 or later"
	rows := [][]string{{"level", "haswell"}, {"rejected", message}}
	var terminal, pipe strings.Builder
	ui.Table(ui.Screen{Writer: &terminal, Width: 50}, rows)
	if want := "level     haswell\nrejected  cuda13: it needs a driver for CUDA 13.0;\n          install NVIDIA driver 580 or later\n"; terminal.String() != want {
		t.Errorf("the table is\n%s", &terminal)
	}
	ui.Table(&pipe, rows)
	if !strings.Contains(pipe.String(), message) || ui.Wrap(&pipe, message) != message {
		t.Errorf("a pipe gets\n%s", &pipe)
	}
	got := ui.Wrap(ui.Screen{Width: 50}, "it cannot be used:\n  "+message)
	if want := "it cannot be used:\n  cuda13: it needs a driver for CUDA 13.0; install\n    NVIDIA driver 580 or later"; got != want {
		t.Errorf("the text is\n%s", got)
	}
}
