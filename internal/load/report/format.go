package report

import (
	"time"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

const format = 1

// file is a host description with one more key, so all that reads a description reads a report.
type file struct {
	*host.Description
	Report *body `json:"report"`
}

type body struct {
	Format  int                `json:"format"`
	Time    time.Time          `json:"time"`
	Loader  string             `json:"loader"`
	Source  string             `json:"source"`
	Options choose.Preferences `json:"options"`
	// Choice is what Open would load. If there is none, Error says why.
	Choice   *choose.Choice `json:"choice,omitempty"`
	Error    string         `json:"error,omitempty"`
	Attempts []attempt      `json:"attempts"`
	Children []childRun     `json:"children"`
	Store    storeState     `json:"store"`
	Log      []string       `json:"log"`
}

// attempt is one version that was tried.
type attempt struct {
	Name     string                 `json:"name"`
	Version  string                 `json:"version"`
	GGML     string                 `json:"ggml"`
	Digest   string                 `json:"digest"`
	Failures []choose.FailureRecord `json:"failures"`
	Error    string                 `json:"error,omitempty"`
}

// childRun is one question to a driver, or one trial.
type childRun struct {
	Request any      `json:"request"`
	Answer  any      `json:"answer,omitempty"`
	Error   string   `json:"error,omitempty"`
	Seconds float64  `json:"seconds"`
	Log     []string `json:"log,omitempty"`
}

type storeState struct {
	Dir      string             `json:"dir"`
	Size     int64              `json:"size"`
	Free     uint64             `json:"free"`
	Versions []versions.Version `json:"versions,omitempty"`
	// Choice is what a start from the store would have made of the remembered answers.
	Choice *choose.Choice `json:"choice,omitempty"`
}
