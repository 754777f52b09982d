//go:build linux || darwin

package guardian

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hatbus/hatbus/internal/text/words"
)

// lastOfEachName removes the variables that a later entry overrides. Programs differ in which of two they would read.
func lastOfEachName(env []string) []string {
	seen := make(map[string]bool, len(env))
	kept := make([]string, 0, len(env))
	for _, entry := range slices.Backward(env) {
		name, _, _ := strings.Cut(entry, "=")
		if !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}

// findProgram finds a program as a shell in dir would. A name with a slash is left as it is, since the command changes
// to dir before it starts.
func findProgram(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}

	search := "/usr/bin:/bin"
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		path, err := exec.LookPath(inside(dir, filepath.Join(folder, name)))
		if err == nil {
			return path, nil
		}
	}
	return "", errors.New("not found in PATH")
}

// inside resolves a path that may be relative to dir.
func inside(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// explainStartError replaces the errors of the system that would mislead.
func explainStartError(err error, program, dir string) error {
	if _, dirErr := os.Stat(dir); errors.Is(dirErr, fs.ErrNotExist) {
		return fmt.Errorf("its working directory %s does not exist", dir)
	}

	_, programErr := os.Stat(inside(dir, program))
	switch {
	case errors.Is(err, syscall.ENOENT) && programErr == nil:
		return errors.New("its interpreter does not exist; check its #! line, and that its lines do not end in CRLF")
	case errors.Is(err, syscall.ENOEXEC):
		return errors.New("it is neither a program for this machine nor a script with a #! line")
	case errors.Is(err, syscall.EINVAL):
		return errors.New("an argument or a variable holds a NUL byte")
	default:
		return err
	}
}

func cannotStart(name string, err error) Outcome {
	return Outcome{End: Failed, Status: NoStatus, Cause: words.Safe(fmt.Sprintf("cannot start %s: %v", name, err))}
}
