package offline

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// CanIsolate reports whether this user may give a process a network of its own. Containers often forbid it.
var CanIsolate = sync.OnceValue(func() bool { return Command(context.Background(), true).Run() == nil })

func ownNetwork(cmd *exec.Cmd) {
	same := func(id int) []syscall.SysProcIDMap {
		if os.Geteuid() == 0 && mapsAllUsers() {
			// Root keeps its access to other users' files.
			return []syscall.SysProcIDMap{{Size: 1 << 16}}
		}
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNET
	attr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	attr.UidMappings = same(os.Geteuid())
	attr.GidMappings = same(os.Getegid())
}

// mapsAllUsers reports whether this process is outside any user namespace, where every ID exists.
func mapsAllUsers() bool {
	mapped, _ := os.ReadFile("/proc/self/uid_map")
	return bytes.HasSuffix(mapped, []byte(" 4294967295\n"))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
