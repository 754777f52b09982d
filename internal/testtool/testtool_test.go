package testtool

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Skipf(format string, args ...any) {
	r.ending = fmt.Sprintf("skip: "+format, args...)
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.ending = fmt.Sprintf("fail: "+format, args...)
}

func TestFind(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"go.mod", "bin/pinned", "path/pinned", "path/installed", "a/b/b.go"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(root, "a", "b"))
	t.Setenv("PATH", filepath.Join(root, "path"))

	for _, c := range []struct{ program, ci, path, ending string }{
		{program: "pinned", path: filepath.Join(root, "bin", "pinned")},
		{program: "installed", ci: "true", path: filepath.Join(root, "path", "installed")},
		{program: "absent", ending: "skip: absent is neither in bin/ nor on PATH: fetch it"},
		{program: "absent", ci: "true", ending: "fail: absent is neither in bin/ nor on PATH: fetch it"},
	} {
		t.Setenv("CI", c.ci)
		r := &recorder{TB: t}
		if path := Find(r, c.program, "fetch it"); path != c.path || r.ending != c.ending {
			t.Errorf("%s with CI=%q: got %q and %q, want %q and %q", c.program, c.ci, path, r.ending, c.path, c.ending)
		}
	}
}
