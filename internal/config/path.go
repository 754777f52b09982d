package config

import "path/filepath"

// Relative returns a path as seen from a folder or, if no relative path leads there, as an absolute one.
func Relative(folder, path string) string {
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
