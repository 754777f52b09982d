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
		if *path == "-" {
			*path = stdin
		}
		if *path != "" && !filepath.IsAbs(*path) {
			*path = relative(folder, *path)
		}
	}
	text, err := yaml.MarshalWithOptions(f, yaml.IndentSequence(true))
	return string(text), err
}

// relative returns path as seen from folder or, if no short way leads there, as an absolute one.
func relative(folder, path string) string {
	if near, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(near) {
		return filepath.ToSlash(near)
	}
	// Links are resolved first, because ".." leaves the folder that a link points to.
	resolve := func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		return path
	}
	if near, err := filepath.Rel(resolve(folder), resolve(path)); err == nil {
		return filepath.ToSlash(near)
	}
	return resolve(path)
}
