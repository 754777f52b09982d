package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// PyArrow returns a command that runs Python with these arguments, where it can import pyarrow: the pinned one in the
// checkout's bin/python, or else its own. If it has neither, PyArrow gives up as Find does.
func PyArrow(tb testing.TB, arguments ...string) *exec.Cmd {
	tb.Helper()
	const install = `install Python 3.10 or later, and run "make pyarrow"`
	python := Find(tb, "python3", install)
	command := func(arguments ...string) *exec.Cmd {
		cmd := exec.CommandContext(tb.Context(), python, arguments...) //nolint:gosec // running it is the point
		cmd.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(checkout(tb), "bin", "python"))
		return cmd
	}

	const probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec('pyarrow') is None)"
	if command("-c", probe).Run() != nil {
		giveUp(tb, "%s has no pyarrow: %s", python, install)
	}
	return command(arguments...)
}
