package scenarios

import (
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"
)

// Text returns the scenario as a file for a folder, with its options applied. A history that came from
// standard input is given the path stdin. Triggers and tasks of the program's own are not in it.
func (s *Scenario) Text(folder, stdin string) (string, error) {
	f := s.file
	f.Sources = slices.Clone(f.Sources)
	for i := range f.Sources {
		path := &f.Sources[i].Arrivals
		if *path == stdinPath {
			*path = stdin
		}
		if *path != "" && !filepath.IsAbs(*path) {
			*path = relative(folder, *path)
		}
	}

	if f.Migration != nil && f.Migration.Survey != "" && !filepath.IsAbs(f.Migration.Survey) {
		f.Migration = new(*f.Migration)
		f.Migration.Survey = relative(folder, f.Migration.Survey)
	}

	text, err := yaml.MarshalWithOptions(f, yaml.IndentSequence(true))
	return string(text), err
}

// relative returns a path as seen from a folder or, if no relative path leads there, as an absolute one.
func relative(folder, path string) string {
	inside, err := filepath.Rel(folder, path)
	if err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}

	// Links are resolved first, because ".." leaves the folder that a link points to.
	outside, err := filepath.Rel(realPath(folder), realPath(path))
	if err != nil {
		return realPath(path)
	}
	return filepath.ToSlash(outside)
}

// realPath makes a path absolute and resolves its links, as far as it can.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}
