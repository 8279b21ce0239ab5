package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Smoke is a command that must work in a bundle before the release goes out.
type Smoke struct {
	Run []string
	// Expect lists texts that its output must hold.
	Expect []string
	// Cells choose the bundles. None means all.
	Cells   []matrix.Selector
	Timeout time.Duration
	// Optional lets the release go out from a machine that can run the command in no bundle.
	Optional bool
}

type smokeKeys struct {
	Run      command          `yaml:"run" required:"true" doc:"A program of the release, or of this machine, and its arguments. It runs in this file's folder."`
	Expect   []string         `yaml:"expect" doc:"Texts that its output must hold."`
	Cells    []bundleSelector `yaml:"cells" split:",;\n" doc:"Selectors of the platforms and backends to run it for. The default is all."`
	Timeout  duration         `yaml:"timeout" doc:"How long it may take in each bundle, such as 90s. The default is 10m."`
	Optional bool             `yaml:"optional" doc:"Let the release go out from a machine that can run the command in no bundle."`
}

func (k smokeKeys) Check() error {
	if len(k.Run) == 0 {
		return errors.New("run names no program; write it as in `run: llama-cli --version`")
	}
	if slices.ContainsFunc(k.Expect, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		return errors.New("expect has an empty text, which proves nothing; write what the command must print")
	}
	return nil
}

func (k smokeKeys) smoke(dir string) Smoke {
	s := Smoke{
		Run:      k.Run.from(dir),
		Expect:   k.Expect,
		Timeout:  cmp.Or(time.Duration(k.Timeout), 10*time.Minute),
		Optional: k.Optional,
	}
	for _, cells := range k.Cells {
		s.Cells = append(s.Cells, cells.Selector)
	}
	return s
}

type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	*d = duration(parsed)
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time; write one like 90s or 5m", text)
	}
	return nil
}
