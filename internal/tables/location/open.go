package location

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// scheme matches the start of a URL, and that of a PostgreSQL URL that lacks a slash.
var scheme = regexp.MustCompile(`^(?i:[a-z][a-z0-9+.:_-]+://|postgres(ql)?:/?)`)

// Open opens the table at a location: a file, a folder or glob of files, sqlite:PATH or a postgres:// URL.
func Open(ctx context.Context, where string, options Options) (Table, error) {
	if path, ok := strings.CutPrefix(where, "sqlite:"); ok {
		return openSQLite(ctx, path, options)
	}
	switch {
	case !scheme.MatchString(where):
		return openFiles(ctx, where, options)
	case IsPostgres(where):
		return openPostgres(ctx, where, options)
	}
	return nil, fmt.Errorf("%s: hatbus does not read this kind of URL: give a file, a folder, a glob, sqlite:PATH or postgres://USER@HOST/DATABASE", Redact(where))
}

// IsPostgres reports whether a location is the URL of a PostgreSQL database.
func IsPostgres(where string) bool {
	return strings.HasPrefix(where, "postgres://") || strings.HasPrefix(where, "postgresql://")
}
