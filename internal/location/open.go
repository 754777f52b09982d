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
		return openSQLite(ctx, path, options.Table)
	}
	switch scheme.FindString(where) {
	case "":
		return openFiles(ctx, where, options)
	case "postgres://", "postgresql://":
		return openPostgres(ctx, where, options.Table)
	}
	return nil, fmt.Errorf("%s: hatbus does not read this kind of URL: give a file, a folder, a glob, sqlite:PATH or postgres://USER@HOST/DATABASE", Redact(where))
}
