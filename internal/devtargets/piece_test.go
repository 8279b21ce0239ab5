package devtargets

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestEachTestIsInOnePiece(t *testing.T) {
	list := func() ([]byte, error) {
		return []byte(
			"TestA\nTestAB\nBenchmarkC\nok  \tone\t0.1s\n?   \ttwo\t[no test files]\nTestA\nFuzzD\nExample\nok  \tthree\t0.1s\n",
		), nil
	}
	for piece, want := range map[string]string{"1/3": "^(TestA|Example)$", "2/3": "^(TestAB)$", "3/3": "^(FuzzD)$"} {
		if got, err := piecePattern(piece, list); got != want || err != nil {
			t.Errorf("piece %s is %s, want %s: %v", piece, got, want, err)
		}
	}
	for _, piece := range []string{"0/3", "4/3", "3", "1/3x"} {
		_, err := piecePattern(piece, list)
		testkit.WantError(t, err, pieceVariable, "3/12")
	}
}
