package targets

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// eachTarget calls every target but release:snapshot, with argument for each of its arguments.
// If allFlags is set, each flag is given too.
func eachTarget(t *testing.T, argument string, allFlags bool, judge func(name string, err error)) {
	targets := map[string]reflect.Value{"Verify": reflect.ValueOf(Verify)}
	for _, namespace := range []any{Build{}, Matrix{}, Toolchains{}, Cache{}, Audit{}, Pack{}, Publish{}, Release{}} {
		for method, function := range reflect.ValueOf(namespace).Methods() {
			targets[reflect.TypeOf(namespace).Name()+"."+method.Name] = function
		}
	}
	delete(targets, "Release.Snapshot")
	for name, target := range targets {
		in := []reflect.Value{reflect.ValueOf(t.Context())}
		arguments := 0
		for i := 1; i < target.Type().NumIn(); i++ {
			switch parameter := target.Type().In(i); {
			case parameter.Kind() == reflect.String:
				in = append(in, reflect.ValueOf(argument))
				arguments++
			case allFlags:
				samples := map[reflect.Kind]any{reflect.String: new("1h"), reflect.Bool: new(true), reflect.Int: new(1)}
				in = append(in, reflect.ValueOf(samples[parameter.Elem().Kind()]))
			default:
				in = append(in, reflect.Zero(parameter))
			}
		}
		if allFlags || arguments > 0 {
			err, _ := target.Call(in)[0].Interface().(error)
			judge(name, err)
		}
	}
}

func TestAFlagIsNeverTakenForAnArgument(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flag := range []string{"-dryrun", "--dry-run", "–dryrun"} {
		eachTarget(t, flag, false, func(name string, err error) {
			testkit.WantError(t, err, "put flags after the arguments")
			if mg.ExitStatus(err) != wrongUse {
				t.Errorf("%s %s ended with status %d", name, flag, mg.ExitStatus(err))
			}
		})
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("the targets wrote %v", left)
	}
}

// Each target fails here, since no file has the name that it is given. It must get as far as looking.
func TestEachFlagOfATargetIsOneOfItsCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	log, err := os.Create("log")
	if err != nil {
		t.Fatal(err)
	}
	stderr := os.Stderr
	os.Stderr = log
	defer func() { os.Stderr = stderr }()
	eachTarget(t, "absent", true, func(string, error) {})
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	if said, _ := os.ReadFile("log"); len(said) == 0 || bytes.Contains(said, []byte("unknown flag")) {
		t.Errorf("the commands said:\n%s", said)
	}
}
