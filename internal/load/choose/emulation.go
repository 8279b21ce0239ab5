package choose

import (
	"fmt"

	"github.com/ggmlpack/ggmlpack/host"
)

// emulationNotice tells of a process that the machine emulates, or returns "".
// No release mends that, as libraries must be of the process's own architecture.
func emulationNotice(h *host.Description) string {
	if h.NativePlatform == "" {
		return ""
	}
	how := "in emulation"
	if h.Platform.OS() == "darwin" {
		how = "under Rosetta"
	}
	return fmt.Sprintf("this %s program runs %s on a machine that is %s, where ggml is slow and may get no GPU; "+
		"use the %s build of the program, or of its Python, Node or terminal",
		h.Platform, how, h.NativePlatform, h.NativePlatform.Arch())
}
