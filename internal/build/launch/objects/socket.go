package objects

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

// Shared is where steps look for what this machine lacks. A failure there is a miss.
type Shared interface {
	// Object returns one of ccache's entries, or nil.
	Object(ctx context.Context, name string) []byte
	// Entry copies an entry into the local cache, if it exists.
	Entry(ctx context.Context, key cache.Key)
}

// These are from the protocol of ccache's storage helpers, version 1. A read-only storage is sent no request but get.
const (
	greeting = "\x01\x01\x00"
	get      = 0
	found    = 0
	notFound = 1
)

// Serve answers for shared on a new socket until stop is called. So steps need no network and no credentials.
func Serve(ctx context.Context, shared Shared) (socket string, stop func(), err error) {
	// Only this user can enter the folder.
	dir, err := os.MkdirTemp("", "ggmlpack-")
	if err != nil {
		return "", nil, err
	}
	socket = filepath.Join(dir, "s")
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		_ = os.RemoveAll(dir)
		return "", nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go answer(ctx, conn, shared)
		}
	}()
	stop = func() {
		_ = listener.Close()
		_ = os.RemoveAll(dir)
	}
	return socket, stop, nil
}

func answer(ctx context.Context, conn net.Conn, shared Shared) {
	defer func() { _ = conn.Close() }()
	for reply := []byte(greeting); ; {
		if _, err := conn.Write(reply); err != nil {
			return
		}
		var request [2]byte
		if _, err := io.ReadFull(conn, request[:]); err != nil || request[0] != get {
			return
		}
		key := make([]byte, request[1])
		if _, err := io.ReadFull(conn, key); err != nil {
			return
		}
		reply = []byte{notFound}
		if entry, ok := strings.CutPrefix(string(key), entryPrefix); ok {
			shared.Entry(ctx, cache.Key(entry))
		} else if value := shared.Object(ctx, hex.EncodeToString(key)); value != nil {
			reply = append(binary.NativeEndian.AppendUint64([]byte{found}, uint64(len(value))), value...)
		}
	}
}

// UseEntry is for a launcher that keeps its own work in the cache of parts. It fetches the entry for key if a shared
// cache has it, and sees that the entry is shared with the step's result. Outside a step of [Run] it does nothing.
func UseEntry(ctx context.Context, key cache.Key) {
	o, err := currentOrder()
	if err != nil {
		return
	}
	name := entryPrefix + string(key)
	_ = os.WriteFile(o.Record.Path(name), nil, 0o644)
	conn, err := new(net.Dialer).DialContext(ctx, "unix", o.Socket)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	_, _ = conn.Write(append([]byte{get, byte(len(name))}, name...))
	_, _ = io.CopyN(io.Discard, conn, int64(len(greeting))+1)
}
