package audit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/host"
)

// A checkout without Git LFS leaves a pointer where the library should be.
func ExamplePath() {
	dir, err := os.MkdirTemp("", "bundle")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "ggml.dll"), []byte("version https://git-lfs.github.com/spec/v1\n"), 0o644)

	report, err := audit.Path(context.Background(), dir, audit.Baseline("ubuntu-22.04"))
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, finding := range report.Findings {
		if finding.Rule == audit.RuleUnreadableFile {
			fmt.Println(finding.Message)
		}
	}
	// Output: ggml.dll cannot be read: it is a Git LFS pointer, not the file itself. Fetch or build it again.
}

// An error means that no audit was made. Its kind says what to mend.
func ExamplePath_errors() {
	_, err := audit.Path(context.Background(), "no-such-bundle.zip")
	fmt.Println(errors.Is(err, audit.ErrUnreadable), errors.Is(err, os.ErrNotExist))

	_, err = audit.Path(context.Background(), "dist", audit.Baseline("ubuntu-1"))
	fmt.Println(errors.Is(err, audit.ErrInvalidOption))
	// Output:
	// true true
	// true
}

func ExampleReport_Err() {
	report := audit.Report{Findings: []audit.Finding{
		{Rule: audit.RuleMissingLibrary, Severity: audit.Error, File: "ggml-cuda.dll", Name: "cublas64_13.dll"},
		{Rule: audit.RuleMissingLicense, Severity: audit.Warning, File: "cudart64_13.dll"},
	}}
	if failed, ok := errors.AsType[*audit.FailedError](report.Err()); ok {
		for _, finding := range failed.Findings {
			fmt.Println(finding.File, "lacks", finding.Name)
		}
	}
	// Output: ggml-cuda.dll lacks cublas64_13.dll
}

// A runtime that is shipped apart counts as present.
func ExampleWith() {
	report, err := audit.Path(context.Background(), "app-win-cuda.zip", audit.With("cudart-win.zip"),
		audit.Policy("audit.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	report.WriteTree(os.Stdout)
	report.WriteText(os.Stdout)
}

func ExampleDiff() {
	report, err := audit.Diff(context.Background(), "old/dist", "dist")
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Err(); err != nil {
		log.Fatal("users would lose something: ", err)
	}
}

func ExampleWhy() {
	report, err := audit.Why(context.Background(), "./libggml-cuda.so", host.Platform(), host.CPUFeatures())
	if err != nil {
		log.Fatal(err)
	}
	report.WriteText(os.Stdout)
}
