package build

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/offline"
)

// keepOffline keeps a locked job from downloading. The function that it returns says what the job tried.
func (b *Builder) keepOffline(j *job, run cmake.Run) (report func()) {
	if !j.Compiler.Locked() {
		return func() {}
	}
	// A user's launcher may hand compiles to other machines.
	j.Network = &cmake.Network{Isolate: run.Launcher == "" && offline.CanIsolate()}
	if j.Generator != nil {
		j.Generator.Network = j.Network
	}
	if j.IsProject && !j.Network.Isolate {
		b.sayOnce(
			"note: the project's build has this machine's network, because of --launcher or the system's rules; a download is stopped only if it heeds https_proxy",
		)
	}
	return func() {
		if hosts := j.Network.Refused; len(hosts) > 0 {
			b.progress.Printf(
				"warning: %s tried to download from %s, which a locked build refuses; turn that off under cmake, or supply the files with add",
				j.Name,
				strings.Join(hosts, " and "),
			)
		}
	}
}
