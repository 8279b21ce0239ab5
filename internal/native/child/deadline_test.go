package child

import (
	"errors"
	"runtime"
	"testing"
	"time"
)

const idle = 2 * time.Second

// compileJob takes new memory for so long, as a compiler does, and then ends as it is told.
var compileJob = Define("compile", func(request compileRequest) (int, error) {
	var kept [][]byte
	for begun := time.Now(); time.Since(begun) < request.For; time.Sleep(100 * time.Millisecond) {
		block := make([]byte, 1<<20)
		for i := range block {
			block[i] = 1
		}
		kept = append(kept, block)
	}
	for request.Then == "spin" {
		runtime.Gosched()
	}
	if request.Then == "sleep" {
		time.Sleep(time.Hour)
	}
	return len(kept), nil
})

type compileRequest struct {
	For  time.Duration
	Then string
}

func TestAChildThatWorksGetsMoreTime(t *testing.T) {
	t.Parallel()
	told := make(chan struct{}, 100)
	deadline := Deadline{Total: time.Hour, Idle: idle, OnSlow: func() { told <- struct{}{} }}
	blocks, err := compileJob.RunUntil(t.Context(), deadline, compileRequest{For: 2 * idle})
	if blocks == 0 || err != nil || len(told) != 1 {
		t.Errorf("got %d, %v, and was told %d times that it is slow", blocks, err, len(told))
	}
}

func TestAChildThatStopsWorkingHangs(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"sleep", "spin"} {
		_, err := compileJob.RunUntil(t.Context(), Deadline{Total: time.Minute, Idle: idle}, compileRequest{idle / 4, then})
		if !errors.Is(err, ErrTimeout) || !errors.Is(err, ErrIdle) {
			t.Errorf("%s: %v", then, err)
		}
	}
}

func TestEndlessWorkIsStopped(t *testing.T) {
	t.Parallel()
	_, err := compileJob.RunUntil(t.Context(), Deadline{Total: 2 * idle, Idle: idle}, compileRequest{For: time.Minute})
	if !errors.Is(err, ErrTimeout) || errors.Is(err, ErrIdle) {
		t.Error(err)
	}
}
