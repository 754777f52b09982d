package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// goTest runs "go test" on the package in testdata, and returns all that the user would see.
func goTest(t *testing.T, tools string, flags ...string) (output string, passed bool) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"test", "./testdata/needy"}, flags...)...)
	cmd.Env = append(os.Environ(), "HATBUS_TEST_TOOLS="+tools)
	text, err := cmd.CombinedOutput()
	return string(text), err == nil
}

func TestUserIsToldWhatWasSkipped(t *testing.T) {
	Slow(t, "it builds and runs another package's tests")
	if !exists("/proc/self/fd") {
		t.Skip("without /proc the line goes to the terminal, which this test cannot read")
	}

	// The second run shows that the first was not cached.
	const want = "skip\t./internal/testtool/testdata/needy\tthe tests that need no-such-program: fetch it\n"
	for range 2 {
		output, passed := goTest(t, "")
		if !passed || strings.Count(output, want) != 1 {
			t.Errorf("want a pass and %q once, got:\n%s", want, output)
		}
	}
}

func TestWhatShortSkips(t *testing.T) {
	Slow(t, "it builds and runs another package's tests")
	const slow = "skipped under -short: it takes long"

	output, passed := goTest(t, "", "-short", "-v")
	if !passed || !strings.Contains(output, slow) || !strings.Contains(output, "-short: it needs no-such-program") {
		t.Errorf("want the slow test and the program skipped, got:\n%s", output)
	}

	output, passed = goTest(t, "required", "-short", "-v")
	if passed || !strings.Contains(output, slow) || !strings.Contains(output, "no-such-program is not installed") {
		t.Errorf("with the tools required, want the slow test skipped and the others failed, got:\n%s", output)
	}
}

func TestFindPrefersThePinnedProgram(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"go.mod", "bin/pinned", "path/pinned", "path/installed"} {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, nil, 0o700))
	}
	t.Setenv("PATH", filepath.Join(root, "path"))
	t.Setenv("HATBUS_TEST_TOOLS", "required")

	original := startFolder
	startFolder = filepath.Join(root, "some", "package")
	t.Cleanup(func() { startFolder = original })

	for program, want := range map[string]string{"pinned": "bin/pinned", "installed": "path/installed"} {
		got := Find(t, program, "fetch it")
		if got != filepath.Join(root, want) {
			t.Errorf("%s: got %s, want %s", program, got, want)
		}
	}
}
