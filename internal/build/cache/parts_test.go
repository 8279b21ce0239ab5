package cache

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// Every cache, local or shared, is lost if this changes.
func TestKeysStayAsTheyWereReleased(t *testing.T) {
	if got := (Inputs{"option X": "<é>", "hook": ""}).Key(); got != "4ca62dc615d5e104da67522ec5d159b1" {
		t.Errorf("the key is %s", got)
	}
}

func TestKeysDifferExactlyWhenInputsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pieces := []string{"a", "aa", "=", `"`, `":"`, `","`, "\n", "\x00"}
	text := func() string { return pieces[random.IntN(len(pieces))] + pieces[random.IntN(2)] }
	seen := map[Key]Inputs{}
	var before Inputs
	for range 5000 {
		inputs := Inputs{}
		for range random.IntN(3) {
			inputs[text()] = text()
		}
		if other, ok := seen[inputs.Key()]; ok && !maps.Equal(inputs, other) {
			t.Fatalf("%q and %q share a key", inputs, other)
		}
		if same := inputs.Key() == before.Key(); before != nil && same != (len(inputs.Changed(before)) == 0) {
			t.Fatalf("from %q to %q, Changed gives %q", before, inputs, inputs.Changed(before))
		}
		seen[inputs.Key()] = inputs
		before = inputs
	}
}

// Whatever befalls one of an entry's files, the next reader gets the right files: by a miss, or because they are
// unharmed.
func TestDamageIsNeverServed(t *testing.T) {
	want := map[string]string{"liba.so": "first", "libb.so": "second"}
	parts := Parts{t.TempDir()}
	random := rand.New(rand.NewPCG(2, 0))
	for round := range 60 {
		_, entry, err := Remember(
			parts,
			Inputs{"of": "x"},
			func(dir string) (bool, error) { return testkit.Write(t, dir, want) != "", nil },
		)
		if err != nil {
			t.Fatal(err)
		}
		for name, content := range want {
			if got, _ := os.ReadFile(entry.Path(name)); string(got) != content || entry.Files[name] == "" {
				t.Fatalf("round %d: %s holds %q", round, name, got)
			}
		}
		victim := entry.Path([]string{"liba.so", "libb.so", EntryFile}[random.IntN(3)])
		data, _ := os.ReadFile(victim)
		switch at := random.IntN(len(data)); random.IntN(3) {
		case 0:
			err = os.Remove(victim)
		case 1:
			err = os.WriteFile(victim, data[:at], 0o644)
		default:
			data[at] ^= 1 << random.IntN(8)
			err = os.WriteFile(victim, data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWorkThatFailsLeavesNothing(t *testing.T) {
	parts := Parts{t.TempDir()}
	failure := errors.New("no")
	_, err := parts.Put(
		"key",
		func(dir string) (any, error) { return testkit.Write(t, dir, map[string]string{"half": ""}), failure },
	)
	if left, _ := os.ReadDir(parts.Dir); !errors.Is(err, failure) || len(left) > 0 {
		t.Errorf("%v, and %v is left", err, left)
	}
}

func TestWritersOfOneKeyAllGetAWholeEntry(t *testing.T) {
	parts := Parts{filepath.Join(t.TempDir(), "parts")}
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for i := range 5 {
				name := fmt.Sprint(i)
				note, entry, err := Remember(parts, Inputs{"of": name}, func(dir string) (int, error) {
					return i, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644)
				})
				if err != nil || note != i || !slices.Equal(slices.Collect(maps.Keys(entry.Files)), []string{name}) {
					t.Errorf("entry %d: %v, %+v, %v", i, note, entry, err)
				}
			}
		})
	}
	writers.Wait()
}
