package loader_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestAnUpdateBringsTheProgramsAndBackendsThatWereUsed(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	s := newSite(t)
	s.publish(withProgram(t, m.version(t, "1", sound), ""))
	s.serve("1")
	s.start("1", "vulkan", "--backend", "vulkan")
	for _, number := range []string{"2", "3"} {
		s.publish(withProgram(t, m.version(t, number, sound), ""))
		testkit.Ggmlpack(t, "update", s.URL).Want(t, 0)
	}
	equal(t, "versions", s.states(), "3:current 2:stored")
	s.serve("3", "--offline")
	s.start("3", "vulkan", "--backend", "vulkan", "--offline")
	testkit.Ggmlpack(t, "versions", "rollback", s.URL).Want(t, 0)
	s.serve("2", "--offline")
}

func TestAVersionWhoseProgramDoesNotStartIsHeldBack(t *testing.T) {
	m := newMachine(t, "", "")
	for name, next := range map[string]string{
		"signal":     withProgram(t, m.version(t, "2", noGPU), crashingProgram),
		"status 1":   withProgram(t, m.version(t, "2", noGPU), failingProgram),
		"no program": m.version(t, "2", noGPU),
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GGMLPACK_CACHE", t.TempDir())
			s := newSite(t)
			s.publish(withProgram(t, m.version(t, "1", noGPU), ""))
			s.serve("1")
			s.publish(next)
			testkit.Ggmlpack(t, "update", s.URL).Want(t, 1, "held back", "server works in ggml 1", name)
			s.start("1", "cpu")
			s.serve("1")
			equal(t, "versions", s.states(), "2:held 1:current")
		})
	}
}

func TestAProgramThatHasNoVersionFlagStillUpdates(t *testing.T) {
	const strict = `[ $# = 0 ] || exit 2`
	m := newMachine(t, "", "")
	s := newSite(t)
	for _, number := range []string{"1", "2"} {
		s.publish(withProgram(t, m.version(t, number, noGPU), strict))
		s.serve(number)
	}
}

func TestAProgramStartsOfflineAfterARollBackToAVersionThatLacksIt(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	s.publish(withProgram(t, m.version(t, "1", noGPU), ""))
	s.start("1", "cpu")
	s.publish(withProgram(t, m.version(t, "2", noGPU), ""))
	s.serve("2")
	testkit.Ggmlpack(t, "versions", "rollback", s.URL).Want(t, 0)
	s.serve("2", "--offline")
	testkit.Ggmlpack(t, "versions", "remove", s.URL, "2").Want(t, 2, "only stored version with server")
	s.serve("1")
}
