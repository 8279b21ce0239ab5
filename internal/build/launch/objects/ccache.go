package objects

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

const (
	marker        = "--ggmlpack-run-step"
	orderVariable = "GGMLPACK_STEP"
)

// order is what the stand-in for ccache's compiler needs to run the real step.
type order struct {
	Command []string
	// UsersVariables are the CCACHE_ variables of a user whose own launcher is ccache.
	UsersVariables []string
	Record         Record
	Socket         string

	Source, Output, Depfile string

	// Launchers counts the words of Command before the compiler. Headers is the file in which that lists what it read.
	Launchers      int
	Headers        string
	Places         proof.Places
	IncludeFolders []string
}

func isCcacheVariable(entry string) bool { return strings.HasPrefix(entry, "CCACHE_") }

func (s Settings) newOrder(st step) (order, error) {
	record, err := newRecord(s.Tree, st.output)
	return order{
		Command: st.command, Record: record, Socket: s.Socket, Source: st.source, Output: st.output, Depfile: st.depfile,
		Launchers: len(st.command) - len(st.tool), Headers: cmp.Or(st.depfile, st.value("-MF")),
		Places: s.places(), IncludeFolders: s.IncludeFolders,
		UsersVariables: slices.DeleteFunc(os.Environ(), func(entry string) bool { return !isCcacheVariable(entry) }),
	}, err
}

// environ is this process's environment without ccache's variables, and with the order.
func (o order) environ() []string {
	text, _ := json.Marshal(o)
	return append(slices.DeleteFunc(os.Environ(), isCcacheVariable), orderVariable+"="+string(text))
}

func currentOrder() (o order, err error) {
	err = json.Unmarshal([]byte(os.Getenv(orderVariable)), &o)
	return o, err
}

func init() {
	launch.Serve(marker, 1, func(ctx context.Context, args []string) error {
		if slices.Contains(args, "-E") {
			return errors.New("only whole steps are run")
		}
		o, err := currentOrder()
		if err != nil {
			return err
		}
		if err := o.run(ctx); err != nil {
			return err
		}
		searches, err := o.searches()
		if searches != "" {
			fmt.Fprintln(os.Stderr, searchesLabel+searches)
		}
		return err
	})
}

func (o order) run(ctx context.Context) error {
	if err := o.Record.markRan(); err != nil {
		return err
	}
	if err := run(ctx, o.Command, append(o.environ(), o.UsersVariables...)); err != nil || o.Depfile == "" {
		return err
	}
	return fsutil.WriteFile(o.Depfile, Depfile(o.Output, shaderIncludes(o.Source)))
}

func (s Settings) throughCcache(ctx context.Context, st step, o order) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	ccache := func(variables ...string) (searches string, output []byte, err error) {
		cmd := exec.CommandContext(ctx, s.Ccache, append([]string{s.Self, marker}, s.portable(st.flags, dir)...)...)
		cmd.Env = slices.Concat(o.environ(), s.ccacheVariables(st, dir, o.Record), variables)
		output, err = cmd.CombinedOutput()
		searches, output = cutSearches(output)
		return searches, output, err
	}
	then, output, err := ccache()
	if err == nil && !o.Record.Ran() {
		if now, unknown := o.searches(); unknown != nil || now != then {
			_, output, err = ccache("CCACHE_RECACHE=1")
		}
	}
	if o.Record.Ran() {
		// After a hit this would be what some other build printed.
		_, _ = os.Stderr.Write(output)
	} else if err != nil {
		// A cache that fails costs only time.
		_, _ = os.Stderr.Write(output)
		return o.run(ctx)
	}
	return err
}

func (s Settings) ccacheVariables(st step, dir string, record Record) []string {
	// The record gets a copy of each entry that the step makes or uses, for the shared cache.
	storage := (&url.URL{Scheme: "file", Path: string(record)}).String() + " @layout=flat"
	if s.Socket != "" {
		// The process that answers has limits of its own.
		helper := url.URL{Scheme: "crsh", Path: s.Socket, OmitHost: true}
		storage += " " + helper.String() + " read-only data-timeout=1h request-timeout=1h"
	}
	kind := "other"
	if filepath.Base(st.tool[0]) == "nvcc" {
		kind = "nvcc"
	}
	literal := strings.NewReplacer("$", "$$").Replace
	return []string{
		"CCACHE_CONFIGPATH=" + s.configFile(),
		"CCACHE_DIR=" + literal(s.store()),
		"CCACHE_TEMPDIR=" + literal(filepath.Join(s.store(), "tmp")),
		"CCACHE_BASEDIR=" + literal(s.Cache),
		"CCACHE_REMOTE_STORAGE=" + literal(storage),
		"CCACHE_RESHARE=1",
		"CCACHE_COMPILERTYPE=" + kind,
		"CCACHE_COMPILERCHECK=string:" + s.identity(st, dir),
		// The files read come from the step's own list, so no preprocessor runs.
		"CCACHE_DEPEND=1",
		// The tree's commands keep its folder out of debug information.
		"CCACHE_NOHASHDIR=1",
		"CCACHE_SLOPPINESS=locale",
	}
}
