package versions_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// ledgerOf reads versions such as "2:gpu,pinned", newest first. Each has started on the CPU, unless it is "new".
func ledgerOf(text string) *versions.Ledger {
	l := versions.NewLedger()
	for word := range strings.FieldsSeq(text) {
		number, marks, _ := strings.Cut(word, ":")
		e := l.Add(entryOf(number))
		e.Note(versions.Started{Backends: []matrix.Backend{matrix.CPU}})
		for mark := range strings.SplitSeq(marks, ",") {
			switch mark {
			case "new":
				e.Backends = nil
			case "gpu":
				e.Note(onGPU)
			case "server":
				e.Programs = []string{mark}
			case "pinned":
				l.Pinned = number
			case "rolled-back":
				e.RolledBack = true
			case "recalled":
				e.Recalled = true
			case "inherited":
				e.Inherited = time.Now()
			case "other's":
				l.Applications = append(l.Applications, versions.Application{Key: "other", Started: []string{number}})
			}
		}
	}
	return l
}

func entryOf(number string) versions.Entry {
	return versions.Entry{Digest: number, Name: "ggml", Version: number}
}

var onGPU = versions.Started{
	Backends: []matrix.Backend{matrix.CUDA13, matrix.CPU},
	Cards:    []versions.Card{{Name: "Ada"}},
}

func TestDecide(t *testing.T) {
	failed := versions.Outcome{Err: errors.New("failed")}
	slow := versions.Outcome{Err: errors.New("slow"), Postponed: true}
	gpu := versions.Outcome{Started: onGPU}
	type outcomes map[string]versions.Outcome
	for name, c := range map[string]struct {
		ledger  string
		offered string
		offline bool
		// An attempt that is not listed passes, on the CPU.
		outcomes outcomes
		want     string
	}{
		"a first start waits":      {"1:new", "1", false, nil, "ask briefly; 1 patiently; run 1"},
		"a warm start":             {"2 1", "2", false, nil, "ask briefly; 2 patiently; run 2"},
		"a new version":            {"2:new 1", "2", false, nil, "ask briefly; 2 briefly; run 2"},
		"an untried one, offline":  {"2:new 1", "", true, nil, "1 offline; run 1"},
		"no answer":                {"1", "", false, nil, "ask briefly; 1 offline; run 1"},
		"a pin":                    {"2 1:pinned", "2", false, nil, "1 patiently; run 1"},
		"a roll-back":              {"2:rolled-back 1", "2", false, nil, "ask briefly; 1 patiently; run 1"},
		"a slow download":          {"2:new 1", "2", false, outcomes{"2": slow}, "ask briefly; 2 briefly; 1 offline; run 1"},
		"a pin that cannot start":  {"2 1:pinned", "2", false, outcomes{"1": failed}, "1 patiently; ask briefly; 2 patiently; run 2"},
		"only a rolled-back works": {"2:rolled-back 1", "", true, outcomes{"1": failed}, "1 offline; 2 offline; run 2"},
		"nothing works, offline":   {"1", "", true, outcomes{"1": failed}, "1 offline; none"},
		"nothing works without the network": {
			"1", "", false, outcomes{"1": failed}, "ask briefly; 1 offline; ask patiently; 1 patiently; none",
		},
		"a lost card": {
			"2:new 1:gpu", "2", false, outcomes{"1": gpu}, "ask briefly; 2 briefly; 1 offline; run 1",
		},
		"a card that is gone": {
			"2:new 1:gpu", "2", false, outcomes{"1 cuda": failed, "2 cuda": failed},
			"ask briefly; 2 briefly; 1 offline; 2 cuda briefly; 1 cuda offline; run 2",
		},
		"a recall, whatever it loses": {
			"1:new 2:gpu,recalled", "1", false, outcomes{"2": gpu}, "ask briefly; 1 briefly; run 1",
		},
		"a program that starts": {
			"2:new 1:server", "2", false, nil, "ask briefly; 2 briefly; 2 server briefly; run 2",
		},
		"a program that ends at once": {
			"2:new 1:server", "2", false, outcomes{"2 server": {ExitStatus: 1}},
			"ask briefly; 2 briefly; 2 server briefly; 1 server offline; 1 offline; run 1",
		},
		"a program that always did": {
			"2:new 1:server", "2", false, outcomes{"2 server": {ExitStatus: 1}, "1 server": {ExitStatus: 1}},
			"ask briefly; 2 briefly; 2 server briefly; 1 server offline; run 2",
		},
	} {
		s := versions.Situation{
			Ledger:   ledgerOf(c.ledger),
			Wait:     versions.Briefly,
			Outcomes: map[versions.Attempt]versions.Outcome{},
		}
		if c.offline {
			s.Wait = versions.NoNetwork
		}
		if got := stepsOf(s, c.offered, c.outcomes); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

// stepsOf takes each step that Decide asks for. With offered "", the source does not answer.
func stepsOf(s versions.Situation, offered string, outcomes map[string]versions.Outcome) string {
	waits := []string{"offline", "briefly", "patiently"}
	var steps []string
	for {
		switch d := versions.Decide(s); {
		case d.Ask != versions.NoNetwork:
			steps = append(steps, "ask "+waits[d.Ask])
			s.Asked = d.Ask
			s.Offered = offered
			s.Unreachable = offered == ""
		case d.Try != nil:
			name := strings.TrimSpace(d.Try.Digest + " " + d.Try.Use.String())
			steps = append(steps, name+" "+waits[d.Try.Wait])
			s.Outcomes[*d.Try] = outcomes[name]
		case d.Run != nil:
			return strings.Join(append(steps, "run "+d.Run.Digest), "; ")
		default:
			return strings.Join(append(steps, "none"), "; ")
		}
	}
}

func TestWhichOffersMayTakeOver(t *testing.T) {
	notice := &recall.Notice{
		Index:    "sha256:1",
		Name:     "ggml",
		Version:  "1",
		Replaces: []recall.Release{{Name: "ggml", Version: "2"}},
		Complete: true,
	}
	verifying := versions.Caller{Verifies: true, Notice: notice}
	for name, c := range map[string]struct {
		ledger, offered string
		caller          versions.Caller
		notice          *recall.Notice
		stale           bool
	}{
		"a newer one":                       {ledger: "1", offered: "2"},
		"one with no order":                 {ledger: "2", offered: "abc"},
		"an older one":                      {ledger: "2", offered: "1", stale: true},
		"older than a rolled-back one":      {ledger: "3:rolled-back 1", offered: "2", stale: true},
		"older than one that never ran":     {ledger: "3:new 1", offered: "2"},
		"after a take-over with no notice":  {ledger: "1:inherited 3:inherited", offered: "2"},
		"a recall":                          {ledger: "2", offered: "1", notice: notice},
		"a replayed recall":                 {ledger: "3", offered: "1", notice: notice, stale: true},
		"a recalled one again":              {ledger: "1 2:recalled", offered: "2"},
		"a recalled one again, under a key": {ledger: "1 2:recalled", offered: "2", caller: verifying, stale: true},
		"another application's recall": {
			ledger: "1 2:recalled", offered: "1", caller: versions.Caller{Verifies: true}, stale: true,
		},
	} {
		err := ledgerOf(c.ledger).Check(c.caller, versions.Offer{Entry: entryOf(c.offered), Notice: c.notice})
		if errors.Is(err, versions.ErrStale) != c.stale {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnOldDigestThatOneApplicationPinsDoesNotLead(t *testing.T) {
	l := ledgerOf("3 1")
	l.Admit(versions.Offer{Entry: entryOf("2")})
	if got := fmt.Sprint(l.Versions); got != "[ggml 3 ggml 2 ggml 1]" {
		t.Fatal(got)
	}
}

func TestSurplus(t *testing.T) {
	for ledger, want := range map[string]string{
		"4 3 2 1":                   "[ggml 2 ggml 1]",
		"4:new 3:new 2 1":           "[ggml 3]",
		"4 3 2 1:pinned":            "[ggml 3 ggml 2]",
		"4 3:rolled-back 2":         "[ggml 3]",
		"4 3 2:gpu 1:gpu":           "[ggml 1]",
		"4 3 2:server 1:other's":    "[]",
		"4 3 2:inherited 1":         "[ggml 1]",
		"2:rolled-back 1":           "[]",
		"1:new,inherited":           "[]",
		"2 3:recalled 4:recalled 1": "[ggml 3 ggml 4]",
	} {
		if got := fmt.Sprint(ledgerOf(ledger).Surplus(time.Now().Add(-time.Hour))); got != want {
			t.Errorf("%s: got %s, want %s", ledger, got, want)
		}
	}
}

// stock holds every version, and no program that has not started.
type stock struct{}

func (stock) CanStart(*versions.Entry) bool { return true }

func (stock) Unfetched(e *versions.Entry, use versions.Use) bool {
	return use.Program != "" && !slices.Contains(e.Programs, use.Program)
}

func TestRemove(t *testing.T) {
	for ledger, refusal := range map[string]string{
		"2 1":             "",
		"2 1:gpu":         "",
		"1":               "only stored version",
		"2:new 1":         "only stored version",
		"2:rolled-back 1": "not rolled back",
		"2 1:pinned":      "pinned",
		"2 1:server":      "with server",
		"2 1:other's":     "other pins",
	} {
		err := ledgerOf(ledger).Remove(versions.Caller{}, "1", stock{})
		if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
			t.Errorf("%s: got %v, want %q", ledger, err, refusal)
		}
	}
}

func TestARollBackGoesBackAndOutlastsRemoval(t *testing.T) {
	l := ledgerOf("3 2:pinned 1")
	if err := l.RollBack(versions.Caller{}, l.Find("2"), stock{}); err != nil {
		t.Fatal(err)
	}
	l.Drop("3")
	l.Admit(versions.Offer{Entry: entryOf("3")})
	s := versions.Situation{Ledger: l, Wait: versions.Briefly, Outcomes: map[versions.Attempt]versions.Outcome{}}
	if got := stepsOf(s, "3", nil); got != "ask briefly; 1 patiently; run 1" {
		t.Fatal(got)
	}
	if err := l.RollBack(versions.Caller{}, l.Find("1"), stock{}); !errors.Is(err, versions.ErrNotStored) {
		t.Fatal(err)
	}
}
