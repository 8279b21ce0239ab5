package wheel_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/wheel"
)

var withVulkan = standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 100e3}

// index is a Python package index that takes standin.Password as a token.
type index struct {
	*standin.Server
	mu    sync.Mutex
	files map[string][]byte
	order []string
	// hidden keeps every file out of the lists, and unhashed keeps their hashes out. elsewhere gets those who ask for a project.
	hidden, unhashed bool
	elsewhere        string
	// warehouse makes it say of itself what PyPI says.
	warehouse bool
}

func newIndex(t *testing.T, x *index) *index {
	t.Helper()
	t.Setenv("TWINE_USERNAME", "")
	t.Setenv("TWINE_PASSWORD", standin.Password+"\n")
	x.files = map[string][]byte{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /legacy/", x.accept)
	routes.HandleFunc("GET /simple/{$}", func(w http.ResponseWriter, _ *http.Request) {
		if x.warehouse {
			w.Header().Set("X-PyPI-Last-Serial", "1")
		}
	})
	routes.HandleFunc(
		"GET /files/{name}",
		func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(x.files[r.PathValue("name")]) },
	)
	routes.HandleFunc("GET /simple/{project}/", func(w http.ResponseWriter, r *http.Request) {
		if x.elsewhere != "" && len(x.files) == 0 {
			http.Redirect(w, r, x.elsewhere, http.StatusSeeOther)
		}
		for name, data := range x.files {
			if !x.hidden && strings.HasPrefix(name, strings.ReplaceAll(r.PathValue("project"), "-", "_")+"-") {
				hash := "#sha256=" + fsutil.HashBytes(data)
				fmt.Fprintf(w, `<a data-requires-python=">=3.9" href="../../files/%s%s">%[1]s</a>`,
					name, map[bool]string{false: hash}[x.unhashed])
			}
		}
	})
	x.Server = standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x.mu.Lock()
		defer x.mu.Unlock()
		routes.ServeHTTP(w, r)
	}))
	return x
}

func (x *index) accept(w http.ResponseWriter, r *http.Request) {
	if user, password, _ := r.BasicAuth(); user != "__token__" || password != standin.Password {
		http.Error(w, "no such token: "+password+" in "+r.Header.Get("Authorization"), http.StatusForbidden)
		return
	}
	file, header, err := r.FormFile("content")
	if err != nil || r.FormValue(":action") != "file_upload" || r.FormValue("metadata_version") == "" ||
		r.FormValue("requires_dist") == "" {
		http.Error(w, "bad form", http.StatusBadRequest)
		return
	}
	if data, _ := io.ReadAll(
		file,
	); x.files[header.Filename] != nil ||
		fsutil.HashBytes(data) != r.FormValue("sha256_digest") {
		http.Error(w, "File already exists", http.StatusBadRequest)
	} else {
		x.files[header.Filename], x.order = data, append(x.order, r.FormValue("name"))
	}
}

func (x *index) push(t *testing.T, dir string, options publish.Options) (statuses []publish.Status, err error) {
	t.Helper()
	artifacts, err := wheel.Push(t.Context(), standin.Open(t, dir, options), x.URL+"/legacy/", wheel.Metadata{})
	for _, artifact := range artifacts {
		statuses = append(statuses, artifact.Status)
	}
	return slices.Compact(statuses), err
}

func (x *index) uploads() int {
	return len(slices.DeleteFunc(x.Take(), func(request string) bool { return !strings.HasPrefix(request, "POST") }))
}

func TestPushSendsEachWheelOnce(t *testing.T) {
	dir := standin.Release(t, withVulkan)
	rebuilt := withVulkan
	rebuilt.Build = "another compiler"
	other := standin.Release(t, rebuilt)
	newerHosts := standin.Release(t, withVulkan)
	standin.Add(
		t,
		newerHosts,
		withVulkan,
		standin.Stage(t, bundles.Part{
			Kind:     bundles.KindProject,
			Platform: matrix.LinuxX64,
			ABI:      bundles.ABI{Compiler: "gnu"},
			Requires: []bundles.Requirement{
				{Type: bundles.RequireGlibc, Min: "2.28"},
			},
		}, release.Input{Path: "app.dat", Role: bundles.RoleData, Data: []byte("x")}),
	)
	for _, x := range []*index{{}, {unhashed: true}} {
		newIndex(t, x)
		for _, step := range []struct {
			status  publish.Status
			uploads int
		}{{publish.Planned, 0}, {publish.Written, 2}, {publish.Present, 0}} {
			got, err := x.push(t, dir, publish.Options{DryRun: step.status == publish.Planned})
			if sent := x.uploads(); err != nil || !slices.Equal(got, []publish.Status{step.status}) || sent != step.uploads {
				t.Fatalf("want %s, got %v after %d uploads: %v", step.status, got, sent, err)
			}
		}
		for _, changed := range []string{other, newerHosts} {
			if _, err := x.push(t, changed, publish.Options{}); !errors.Is(err, publish.ErrTaken) || x.uploads() > 0 {
				t.Errorf("other content under the same version gave %v", err)
			}
		}
	}
}

func TestPushSurvivesFaults(t *testing.T) {
	dir := standin.Release(t, withVulkan)
	for _, fault := range []int{429, 503, standin.Drop, standin.Lose} {
		x := newIndex(t, &index{})
		seen := map[string]int{}
		x.Fault(func(r *http.Request) int {
			seen[r.Method]++
			if seen[r.Method]%2 == 1 {
				return fault
			}
			return 0
		})
		if _, err := x.push(t, dir,
			publish.Options{}); err != nil ||
			!slices.Equal(x.order, []string{"ggml-vulkan", "ggml"}) {
			t.Errorf("fault %d: the index took %v: %v", fault, x.order, err)
		}
	}
}

func TestPushNeverClaimsWhatTheIndexLacks(t *testing.T) {
	dir := standin.Release(t, withVulkan)
	x := newIndex(t, &index{hidden: true})
	_, err := x.push(t, dir, publish.Options{})
	testkit.WantError(t, err, "does not list it", "GGMLPACK_PYPI_INDEX", "0 of 2 wheels")
	for status, says := range map[int]string{200: "does not list it", 301: "address that twine uploads to", 409: "reserved", 413: "limit"} {
		x = newIndex(t, &index{})
		x.Fault(func(r *http.Request) int { return map[string]int{http.MethodPost: status}[r.Method] })
		_, err = x.push(t, dir, publish.Options{})
		testkit.WantError(t, err, says)
	}
	x.Take()
	x.Fault(func(r *http.Request) int { return map[string]int{http.MethodGet: 401}[r.Method] })
	_, err = x.push(t, dir, publish.Options{})
	testkit.WantError(t, err, "may read the index")
	if x.uploads() > 0 {
		t.Error("a wheel went to an index that might replace a published one")
	}
}

func TestADryRunKnowsPyPIsLimits(t *testing.T) {
	dir := standin.Release(t, standin.Spec{Version: "1.1.1+local"})
	for _, c := range []struct {
		warehouse bool
		limits    []publish.Limits
		refused   bool
	}{
		{false, nil, false},
		{true, nil, true},
		{false, []publish.Limits{publish.PyPI}, true},
		{true, []publish.Limits{publish.NoLimits}, false},
	} {
		_, err := newIndex(t, &index{warehouse: c.warehouse}).push(t, dir, publish.Options{DryRun: true, Limits: c.limits})
		if c.refused && !errors.Is(err, publish.ErrLimit) || !c.refused && err != nil {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestPushOutwaitsACachedAnswerThatTheProjectIsUnknown(t *testing.T) {
	x := newIndex(t, &index{})
	// The waits double, so the first eight looks after the upload take 51 s or more.
	stale := 1 + 8
	x.Fault(func(r *http.Request) int {
		if r.URL.Path != "/simple/ggml/" || stale == 0 {
			return 0
		}
		stale--
		return http.StatusNotFound
	})
	if got, err := x.push(t, standin.Release(t, withVulkan), publish.Options{}); err != nil || got[0] != publish.Written {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPushKeepsTheLoginToItself(t *testing.T) {
	dir := standin.Release(t, withVulkan)
	public := standin.Serve(t, http.NotFoundHandler())
	x := newIndex(t, &index{elsewhere: public.URL})
	testkit.Ggmlpack(t, "publish", dir, "pypi+"+x.URL+"/legacy/", "--json").Want(t, 0, `"written"`)
	if asked := public.Take(); len(asked) > 0 {
		t.Errorf("the public index was asked %q", asked)
	}
	x = newIndex(t, &index{})
	t.Setenv("TWINE_PASSWORD", "wrong-token")
	for _, host := range []string{x.Host, "me:wrong-token@" + x.Host} {
		result := testkit.Ggmlpack(
			t,
			"publish",
			dir,
			"pypi+http://"+host+"/legacy/",
			"--json",
		).Want(t, 1, "403",
			"TWINE_PASSWORD")
		if said := result.Stdout + result.Stderr; strings.Contains(said, "wrong-token") ||
			!strings.Contains(said, "Basic ***") {
			t.Errorf("the password shows in %s", said)
		}
	}
}

func TestAReleaseThatFailsTheAuditStaysHome(t *testing.T) {
	dir := standin.Release(t, withVulkan)
	x := newIndex(t, &index{})
	standin.Add(
		t,
		dir,
		withVulkan,
		standin.Stage(
			t,
			bundles.Part{
				Kind:     bundles.KindBackend,
				Platform: matrix.LinuxX64,
				Backend:  matrix.Vulkan,
				ABI:      bundles.ABI{Compiler: "gnu"},
			},
			release.Input{Path: "libggml-vulkan.so", Role: bundles.RoleModule, Data: []byte("\x7fELF cut short")},
		),
	)
	if _, err := x.push(t, dir, publish.Options{}); !errors.Is(err, publish.ErrAudit) || len(x.Take()) > 0 {
		t.Errorf("got %v", err)
	}
}
