package toolchains

import "os/exec"

// packageManager says how one kind of system installs what ggmlpack can build with.
type packageManager struct {
	program, install string
	// pip is enough for the locked toolchain. tools are the machine's own C++ compiler, CMake and Ninja.
	pip, tools string
}

var packageManagers = []packageManager{
	{"apt-get", "sudo apt-get install", "python3-pip", "g++ cmake ninja-build"},
	{"dnf", "sudo dnf install", "python3-pip", "gcc-c++ cmake ninja-build"},
	{"zypper", "sudo zypper install", "python3-pip", "gcc-c++ cmake ninja"},
	{"pacman", "sudo pacman -S", "python-pip", "gcc cmake ninja"},
	{"apk", "apk add", "py3-pip", "g++ cmake ninja-build"},
	{"brew", "brew install", "micromamba", "cmake ninja"},
	{"winget", "winget install", "Mamba.Micromamba", "Kitware.CMake Ninja-build.Ninja"},
}

// installHint returns this system's command for some packages, as a clause to end a message with, or "" on an unknown
// system.
func installHint(packages func(packageManager) string) string {
	for _, manager := range packageManagers {
		if _, err := exec.LookPath(manager.program); err == nil {
			return " (`" + manager.install + " " + packages(manager) + "`)"
		}
	}
	return ""
}
