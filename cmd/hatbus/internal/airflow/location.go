package airflow

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/postgres"
	"github.com/hatbus/hatbus/internal/tables/engine/sqlite"
)

const locationUsage = "give the path of airflow.db, sqlite:PATH or postgres://USER@HOST/DATABASE"

// The schemes may name a driver, as in Airflow's own setting sql_alchemy_conn.
var (
	postgresScheme = regexp.MustCompile(`^postgres(ql)?(\+\w+)?://`)
	sqliteScheme   = regexp.MustCompile(`^sqlite(\+\w+)?:`)
	// mistypedScheme matches a URL that lacks a slash. Nothing says where a password would lie in the rest.
	mistypedScheme = regexp.MustCompile(`^(?i)postgres(ql)?(\+\w+)?:`)
)

// IsDatabase reports whether a location names a database, and not a file of text. It reads at most the first bytes of a
// regular file. Do not call it while that database is open.
func IsDatabase(where string) bool {
	return engine.IsURL(where) || sqliteScheme.MatchString(where) || mistypedScheme.MatchString(where) ||
		sqlite.IsDatabase(where)
}

// connect opens a snapshot, and says whether it is of SQLite.
func connect(ctx context.Context, where string) (snapshot engine.Snapshot, isSQLite bool, err error) {
	switch {
	case postgresScheme.MatchString(where):
		snapshot, err = postgres.OpenSnapshot(ctx, postgresScheme.ReplaceAllString(where, "postgresql://"))
		return snapshot, false, err
	case sqliteScheme.MatchString(where):
		// This is a file, though it may look like a URL.
	case engine.IsURL(where):
		return nil, false, fmt.Errorf("%s: hatbus does not read this kind of URL: %s", engine.Redact(where),
			locationUsage)
	case mistypedScheme.MatchString(where):
		return nil, false, fmt.Errorf("%s… lacks a slash: %s", mistypedScheme.FindString(where), locationUsage)
	}

	where = pathOf(where)
	snapshot, err = sqlite.OpenSnapshot(ctx, where)
	if _, missing := os.Stat(where); err != nil && missing == nil && !sqlite.IsDatabase(where) {
		err = fmt.Errorf("%w: for Airflow's metadata database, %s", err, locationUsage)
	}
	return snapshot, true, err
}

// Files returns the files that a database may be kept in, which no output must replace. A server has none.
func Files(where string) []string {
	if engine.IsURL(where) && !sqliteScheme.MatchString(where) {
		return nil
	}
	path := pathOf(where)
	return []string{path, path + "-wal", path + "-shm"}
}

// pathOf returns the file at a location, which may also be Airflow's home folder.
func pathOf(where string) string {
	if sqliteScheme.MatchString(where) {
		where = sqlitePath(sqliteScheme.ReplaceAllString(where, ""))
	}
	if inHome := filepath.Join(where, "airflow.db"); where != "" && sqlite.IsDatabase(inHome) {
		return inHome
	}
	return where
}

// sqlitePath returns the path that follows "sqlite:". Airflow writes a relative path after three slashes, and so an
// absolute one after four. Many people write an absolute one after three, which holds if there is no relative one.
func sqlitePath(rest string) string {
	path, isURL := strings.CutPrefix(rest, "///")
	if !isURL {
		return rest
	}
	path, _, _ = strings.Cut(path, "?")
	candidates := []string{path, "/" + path}
	if unescaped, err := url.PathUnescape(path); err == nil {
		candidates = append(candidates, unescaped)
	}

	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return path
}
