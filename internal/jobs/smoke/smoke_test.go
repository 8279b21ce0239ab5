package smoke

import "testing"

func TestATextIsFoundHoweverTheOutputIsCut(t *testing.T) {
	const output = "The capital\r\nis Paris."
	for cut := range len(output) {
		e := expectation{missing: []string{"capital\nis", "Paris", "Lyon"}}
		_, _ = e.Write([]byte(output[:cut]))
		_, _ = e.Write([]byte(output[cut:]))
		if len(e.missing) != 1 || e.missing[0] != "Lyon" || len(e.window) > 2*len("Lyon") {
			t.Errorf("cut at %d: %q are missing, and %q is kept", cut, e.missing, e.window)
		}
	}
}

func TestOnlyACrashOrAFailedLoadIsAFailedStart(t *testing.T) {
	for ended, fails := range map[ending]bool{
		{status: 0}: false,
		{status: 1, output: "usage: server MODEL"}: false,
		{status: 255}:                          false,
		{status: 0xFFFFFFFF}:                   false,
		{status: 127}:                          true,
		{status: -1, signal: "aborted"}:        true,
		{status: 0xC0000135}:                   true,
		{output: "wine: Unhandled page fault"}: true,
		{status: 1, output: "a: libc.so.6: version `GLIBC_2.99' not found (required by a)"}:                   true,
		{status: 53, output: `err:module:LdrInitializeThunk Importing dlls for L"a" failed, status c0000135`}: true,
	} {
		if err := ended.failure(); (err != nil) != fails {
			t.Errorf("%+v gave %v", ended, err)
		}
	}
}
