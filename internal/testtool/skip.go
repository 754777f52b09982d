package testtool

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// Slow skips the test under -short. The reason says what takes the time, as in "it simulates 100 years".
// It is for a test that takes more than about a third of a CPU second.
func Slow(tb testing.TB, reason string) {
	tb.Helper()
	if testing.Short() {
		tb.Skipf("slow, so skipped under -short: %s", reason)
	}
}

// toolsRequired reports whether every program is known to be installed, so that no test may be skipped for one.
func toolsRequired() bool {
	return os.Getenv("HATBUS_TEST_TOOLS") == "required"
}

// needs skips the test under -short, because it runs another program.
func needs(tb testing.TB, tool string) {
	tb.Helper()
	if !toolsRequired() {
		Slow(tb, "it needs "+tool)
	}
}

// missing skips the test for lack of a tool and tells the user, or fails it if the tools are required.
func missing(tb testing.TB, tool, install string) {
	tb.Helper()
	if toolsRequired() {
		tb.Fatalf("%s is not installed: %s", tool, install)
		return
	}

	announce(fmt.Sprintf("skip\t%s\tthe tests that need %s: %s", packageFolder(tb), tool, install))
	tb.Skipf("%s is not installed: %s", tool, install)
}

// packageFolder returns the folder of the package under test, as in ./cmd/hatbus.
func packageFolder(tb testing.TB) string {
	tb.Helper()
	folder, err := filepath.Rel(checkout(tb), startFolder)
	must(tb, err)
	return "./" + filepath.ToSlash(folder)
}

// announced holds the lines that this process has shown.
var announced sync.Map

// announce shows a line once to whoever runs "go test", which prints nothing that a passing package wrote.
func announce(line string) {
	// The go command does not notice that a program has been installed, so it must not cache this result. It caches
	// none for which the log of the files that the tests opened is gone.
	if log := flag.Lookup("test.testlogfile").Value.String(); log != "" {
		_ = os.Remove(log)
	}

	_, shown := announced.LoadOrStore(line, true)
	if shown || testing.Verbose() {
		return
	}

	out, err := openUserOutput()
	if err != nil {
		fmt.Fprintln(os.Stderr, line)
		return
	}
	defer out.Close()
	_, _ = fmt.Fprintln(out, line)
}

// openUserOutput opens the standard error of the go command that started this test, where Linux allows that, or else
// the terminal.
func openUserOutput() (*os.File, error) {
	// Only the go command sets this flag. Without it, the user sees the test's own output.
	if flag.Lookup("test.paniconexit0").Value.String() != "true" {
		return nil, os.ErrNotExist
	}

	streams := fmt.Sprintf("/proc/%d/fd/", os.Getppid())
	if !isOneFile(streams+"1", streams+"2") {
		out, err := os.OpenFile(streams+"2", os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			return out, nil
		}
	}
	return os.OpenFile("/dev/tty", os.O_WRONLY, 0)
}

// isOneFile reports whether two streams go to one regular file, as after ">log 2>&1". The go command keeps its own
// offset in that file, and would write over a line that another process added.
func isOneFile(stdout, stderr string) bool {
	first, err := os.Stat(stdout)
	if err != nil {
		return false
	}
	second, err := os.Stat(stderr)
	if err != nil {
		return false
	}
	return first.Mode().IsRegular() && os.SameFile(first, second)
}
