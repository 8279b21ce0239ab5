package child

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

var testJob = Define("test", func(behaviour string) (string, error) {
	switch behaviour {
	case "answer and hang":
		// This is what the parent sees of a driver that blocks while the process ends.
		fmt.Printf("\n%s{\"Answer\": ", marker)
		fmt.Printf("%q}\n", "early")
		time.Sleep(time.Hour)
	case "chatter":
		fmt.Print(strings.Repeat("a driver's log\n", 10000), "with no end of line")
		return strings.Repeat("long", 50000), nil
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(3)
	}
	return "", errors.New("it refuses")
})

func TestMain(m *testing.M) {
	Serve()
	os.Exit(m.Run())
}

func TestAnAnswerCountsWhenItArrives(t *testing.T) {
	// A parent that waited for the child to end would outlast the test.
	answer, err := testJob.Run(t.Context(), time.Hour, "answer and hang")
	if answer != "early" || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestAnAnswerIsFoundAmongOtherOutput(t *testing.T) {
	answer, err := testJob.Run(t.Context(), time.Minute, "chatter")
	if answer != strings.Repeat("long", 50000) || err != nil {
		t.Errorf("got %d bytes, %v", len(answer), err)
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	if _, err := testJob.Run(t.Context(), 200*time.Millisecond, "hang"); !errors.Is(err, ErrTimeout) {
		t.Errorf("a hang gives %v", err)
	}
	_, err := testJob.Run(t.Context(), time.Minute, "crash")
	if !errors.Is(err, ErrCrashed) || !strings.Contains(err.Error(), "last words") {
		t.Errorf("a crash gives %v", err)
	}
	if _, err := testJob.Run(t.Context(), time.Minute, "refuse"); err == nil || err.Error() != "it refuses" {
		t.Errorf("an error gives %v", err)
	}
}
