//go:build linux && amd64

package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

type step struct {
	ID, If, Uses, Run string
	Env, With         map[string]string
	ContinueOnError   bool `yaml:"continue-on-error"`
}

type job struct{ Steps []step }

// workflow runs the jobs of bundles.yaml, each in a root of its own. It stands in for checking out, installing Go and
// the command, and artifacts.
type workflow struct {
	On struct {
		Call struct {
			Inputs  map[string]struct{ Default any }
			Secrets map[string]any
		} `yaml:"workflow_call"`
	}
	Env  map[string]string
	Jobs map[string]job

	t *testing.T
	// context holds what expressions may name. github is the folder in which the stand-in for gh keeps its release.
	context                       map[string]string
	repository, artifacts, github string
	// said is all that the scripts have printed.
	said string
	// after, if set, sees the machine after each script.
	after func(id string, r *root)
}

func newWorkflow(t *testing.T, repository string, given map[string]string) *workflow {
	t.Helper()
	w := &workflow{t: t, repository: repository, artifacts: t.TempDir(), github: t.TempDir(), context: map[string]string{
		"runner.environment": "self-hosted",
		"runner.os":          "Linux",
		"github.actor":       "someone",
		"github.repository":  "some/thing",
		"github.token":       "token",
		"cancelled()":        "false",

		"github.event.repository.private": "false",
	}}
	data, err := os.ReadFile(filepath.Join(testkit.Root(), ".github", "workflows", "bundles.yaml"))
	check(t, err)
	check(t, yaml.Unmarshal(data, w))
	for name, input := range w.On.Call.Inputs {
		w.context["inputs."+name] = fmt.Sprint(input.Default)
	}
	for name := range w.On.Call.Secrets {
		w.context["secrets."+name] = ""
	}
	maps.Copy(w.context, given)
	return w
}

// evaluate knows as much of GitHub's expressions as the steps use.
func (w *workflow) evaluate(text string) string {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(text, "${{"), "}}"))
	if a, b, ok := strings.Cut(text, "||"); ok {
		return cmp.Or(w.evaluate(a), w.evaluate(b))
	} else if a, b, ok := strings.Cut(text, "&&"); ok {
		if w.holds(a) {
			return w.evaluate(b)
		}
		return ""
	} else if a, b, ok := strings.Cut(text, "=="); ok {
		return fmt.Sprint(w.evaluate(a) == w.evaluate(b))
	} else if a, b, ok := strings.Cut(text, "!="); ok {
		return fmt.Sprint(w.evaluate(a) != w.evaluate(b))
	} else if negated, ok := strings.CutPrefix(text, "!"); ok {
		return fmt.Sprint(!w.holds(negated))
	} else if strings.ContainsAny(text[:1], "'0123456789") {
		return strings.Trim(text, "'")
	}
	value, known := w.context[text]
	if !known {
		w.t.Fatalf("the workflow uses %s, which has no value", text)
	}
	return value
}

func (w *workflow) holds(text string) bool {
	value := w.evaluate(text)
	return value != "" && value != "false"
}

var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

func (w *workflow) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, w.evaluate)
}

// newRunner has only programs that GitHub's Ubuntu image has, and a stand-in for gh.
func (w *workflow) newRunner() *root {
	r := newRoot(w.t, "source", "toolchains")
	r.install("curl", "find", "git", "grep", "jq", "sha256sum", testkit.Binary(w.t))
	r.add(filepath.Join(testkit.Root(), "internal", "e2e", "pipeline", "testdata", "gh"), "/usr/bin/gh")
	// Parts take the texts of some licences from the system, so the runners get those of the machine that they are compared with.
	for _, text := range licenses.OnMachine(nil) {
		r.add(text, text)
	}
	r.share(w.github)
	r.env = append(r.env, "DOCKER_CONFIG=", "RELEASE="+w.github, "GITHUB_SHA=abc", "RUNNER_TEMP="+r.temp,
		"GITHUB_ENV="+r.temp+"/env", "GITHUB_OUTPUT="+r.temp+"/output")
	return r
}

// job runs a job with one entry of its matrix, up to the first script that fails. It returns how the last one ended.
func (w *workflow) job(name string, entry map[string]any) (r *root, last testkit.Result) {
	w.t.Helper()
	r = w.newRunner()
	w.context["runner.temp"] = r.temp
	w.context["matrix.device_code"] = ""
	for key, value := range entry {
		w.context["matrix."+key] = fmt.Sprint(value)
	}
	for _, s := range w.Jobs[name].Steps {
		switch {
		case strings.Contains(s.Run, "${{"):
			w.t.Fatalf("an input could become code in: %s", s.Run)
		case s.If != "" && !w.holds(s.If), strings.HasPrefix(s.Run, "go install"):
		case s.Uses != "":
			w.act(r, s)
		default:
			variables := r.lines("env")
			for _, env := range []map[string]string{w.Env, s.Env} {
				for key, value := range env {
					variables = append(variables, key+"="+w.expand(value))
				}
			}
			last = r.run(s.Run, variables...)
			w.said += last.Stdout + last.Stderr
			if s.ContinueOnError {
				last.Status = 0
			}
			if last.Status != 0 {
				return r, last
			}
			w.context["steps."+s.ID+".outcome"] = "success"
			if w.after != nil {
				w.after(s.ID, r)
			}
		}
	}
	return r, last
}

func (r *root) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(r.temp, name))
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
}

func (w *workflow) act(r *root, s step) {
	path := w.expand(s.With["path"])
	name := w.expand(s.With["name"])
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.work, path)
	}
	copyAll := func(from, to string) {
		check(w.t, os.MkdirAll(to, 0o755))
		output(w.t, "cp", "-RL", "--no-preserve=all", from+"/.", to)
	}
	switch action, _, _ := strings.Cut(s.Uses, "@"); action {
	case "actions/checkout":
		check(w.t, os.CopyFS(r.work, os.DirFS(w.repository)))
	case "mamba-org/setup-micromamba":
		r.install("micromamba")
		r.installPython()
	case "actions/upload-artifact":
		if _, err := os.Stat(path); err == nil {
			copyAll(path, filepath.Join(w.artifacts, name))
		}
	case "actions/download-artifact":
		found, _ := filepath.Glob(filepath.Join(w.artifacts, cmp.Or(name, w.expand(s.With["pattern"]))))
		for _, artifact := range found {
			if name != "" || s.With["merge-multiple"] == "true" {
				copyAll(artifact, path)
			} else {
				copyAll(artifact, filepath.Join(path, filepath.Base(artifact)))
			}
		}
	}
}
