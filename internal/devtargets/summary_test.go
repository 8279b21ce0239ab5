package devtargets

import (
	"strings"
	"testing"
)

func TestTheSummaryShowsFailuresAndCountsSkips(t *testing.T) {
	const events = `{"Action":"build-output","Output":"a.go:1: undefined: x\n"}
{"Action":"output","Package":"p","Test":"TestA","Output":"    a_test.go:3: chatter\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestB","Output":"    a_test.go:4: wrong\n"}
{"Action":"fail","Package":"p","Test":"TestB"}
{"Action":"output","Package":"p","Test":"TestC","Output":"    a_test.go:5: chatter\n"}
{"Action":"output","Package":"p","Test":"TestC","Output":"    a_test.go:6: no wine\n"}
{"Action":"skip","Package":"p","Test":"TestC"}
{"Action":"output","Package":"q","Test":"TestC","Output":"    b_test.go:7: no wine\n"}
{"Action":"skip","Package":"q","Test":"TestC"}
{"Action":"output","Package":"p","Test":"TestD","Output":"panic: test timed out\n"}
{"Action":"fail","Package":"p"}
`
	const want = `a.go:1: undefined: x
    a_test.go:4: wrong
panic: test timed out

1 passed, 1 failed, 2 skipped
    2  no wine
`
	var got strings.Builder
	if err := summarize(strings.NewReader(events), &got); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}
