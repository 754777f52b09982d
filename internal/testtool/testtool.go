// Package testtool finds the programs that tests run beside hatbus.
package testtool

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// NATS returns the path of the nats CLI, as Find does.
func NATS(tb testing.TB) string {
	tb.Helper()
	return Find(tb, "nats", `run "make tools"`)
}

// Chromium returns the path of Chromium, as Find does.
func Chromium(tb testing.TB) string {
	tb.Helper()
	return Find(tb, "chromium", `install it, as with "apt-get install chromium"`)
}

// Find returns the path of a program: the pinned one in the checkout's bin/, or
// else one on PATH. If there is neither, it skips the test and says how to
// install it. In CI it fails the test, so that a skip cannot pass for a success.
func Find(tb testing.TB, program, install string) string {
	tb.Helper()
	for _, candidate := range []string{filepath.Join(checkout(tb), "bin", program), program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	giveUp(tb, "%s is neither in bin/ nor on PATH: %s", program, install)
	return ""
}

// giveUp skips the test for lack of a tool, or in CI fails it.
func giveUp(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf(format, args...)
		return
	}
	tb.Skipf(format, args...)
}

// checkout returns the nearest folder, from the test's own upward, that has a go.mod.
func checkout(tb testing.TB) string {
	tb.Helper()
	folder, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
	}
	return folder
}

// Seeded runs a package's tests so that its property tests repeat. The command line is
// parsed afterwards, so -rapid.seed=0 -rapid.checks=10000 still explores.
func Seeded(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "20260218"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}
