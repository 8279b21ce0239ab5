package loader

import (
	"log/slog"
	"os"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// settings collects the options. The stages get them by value.
type settings struct {
	start.Options
	// reported are the preferences in a replayed report, which fill what the caller leaves open.
	reported choose.Preferences
}

func (s *settings) addVerifier(verify fetch.Verifier, names ...string) {
	s.Reader.Verifiers = append(s.Reader.Verifiers, verify)
	s.Trust = append(s.Trust, names...)
}

func apply(options []Option) start.Options {
	var s settings
	s.Trial.Policy.Avoided = map[matrix.Backend]string{}
	for _, option := range options {
		option(&s)
	}
	s.Trial.Policy.Preferences = s.Trial.Policy.Or(s.reported)
	if s.Reader.Events.Logger == nil {
		s.Reader.Events.Logger = slog.Default()
	}
	return s.Options
}

// configure applies the options and then the end user's variables.
func configure(options []Option) (start.Options, error) {
	o := apply(options)
	o.Trial.Policy.Override = os.Getenv(choose.BackendVariable)
	if o.Trial.Policy.Override == "" && o.Trial.Host != nil {
		o.Trial.Policy.Override = o.Trial.Host.Variables[choose.BackendVariable]
	}
	var err error
	o.Trial.Timeout, err = child.Timeout(o.Trial.Timeout)
	return o, err
}

// configureHere is configure for the calls that concern this machine.
func configureHere(options []Option) (start.Options, error) {
	o, err := configure(options)
	if err == nil && o.Trial.Host != nil {
		err = fault.Inputf("ForHost describes another machine, for which nothing can be loaded here; " +
			"use it with Pick or Install")
	}
	o.Reader.Platform = host.Platform()
	return o, err
}
