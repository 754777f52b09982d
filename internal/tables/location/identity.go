package location

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

// Identity returns a digest that is the same however a table was named, so that it can be stored and met again. That
// of a PostgreSQL table lasts until its server restarts. Files are known by the first of them and by their columns,
// since one path may hold the export of one table after another.
func (s *Schema) Identity() string {
	parts := []string{s.relation}
	if len(s.Paths) > 0 {
		parts = append(parts, realPath(s.Paths[0]))
	}
	if s.relation == "" {
		for _, column := range s.Columns {
			parts = append(parts, strings.ToLower(column.Name))
		}
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// realPath makes a path absolute and follows its links, as far as that can be done.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}
