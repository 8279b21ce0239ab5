//go:build !linux

package offline

import "os/exec"

// Confine does nothing, because only Linux can give a process a network of its own.
func Confine(*exec.Cmd) {}
