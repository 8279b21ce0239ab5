package retry

import (
	"errors"
	"io"
	"testing"
	"time"
)

func TestRetriesEnd(t *testing.T) {
	policy := Policy{Tries: func(err error) int {
		if errors.Is(err, io.EOF) {
			return 1
		}
		return 7
	}}
	for name, c := range map[string]struct {
		err           error
		headway, want int
	}{
		"success":                {nil, 0, 1},
		"for good":               {io.EOF, 0, 1},
		"passing":                {io.ErrUnexpectedEOF, 0, 7},
		"passing, after headway": {io.ErrUnexpectedEOF, 10, 16},
		"a stall":                {Stall(StallLimit()), 0, 2},
		"a stall, after headway": {Stall(StallLimit()), 10, 11},
		"a long stall":           {Stall(10 * StallLimit()), 0, 1},
	} {
		calls := 0
		pauses := 0
		err := policy.Do(
			t.Context(),
			func(error, time.Duration) { pauses++ },
			func() (bool, error) { calls++; return calls <= c.headway, c.err },
		)
		if calls != c.want || pauses != calls-1 || !errors.Is(err, c.err) {
			t.Errorf("%s: %d tries and %d pauses ended in %v", name, calls, pauses, err)
		}
	}
}
