// Package files is the engine for tables in files: CSV, TSV and Parquet, alone or as a folder or a glob of them.
// Folders such as dt=2026-03-01 give the rows below them a column, as in Hive. It can only be scanned.
package files

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// Engine is the file system.
type Engine struct{}

// Info has no scheme, so this engine gets every plain path.
func (Engine) Info() engine.Info {
	return engine.Info{Name: "files", Usage: "a file, a folder, a glob"}
}

// Transient is false for every error.
func (Engine) Transient(error) bool { return false }

// OpenTable opens a file, a folder or a glob. A path that exists is never taken for a glob.
func (Engine) OpenTable(ctx context.Context, where string, options engine.ScanOptions) (engine.Table, error) {
	info, err := os.Stat(where)
	if err == nil && !info.IsDir() {
		return openFile(where, options)
	}

	// A mistyped URL may hold a wildcard, and the messages about a glob would show its password.
	isGlob := strings.ContainsAny(where, wildcards) && engine.Redact(where) == where

	var found *listing
	switch {
	case err == nil:
		found, err = listFolder(where)
	case isGlob:
		found, err = listGlob(where)
	default:
		err = engine.CannotOpen(where, err)
	}
	if err != nil {
		return nil, err
	}
	return openFolder(ctx, where, found, options)
}

func listFolder(folder string) (*listing, error) {
	found, err := list(folder, nil)
	if err == nil && len(found.paths) == 0 {
		return nil, fmt.Errorf("the folder %s holds no .csv, .tsv or .parquet file: "+
			"check the path, and that the export has finished", folder)
	}
	return found, err
}

func listGlob(glob string) (*listing, error) {
	found, err := list(splitGlob(glob))
	if err == nil && len(found.paths) == 0 {
		return nil, fmt.Errorf("no file matches %s: check the pattern, and that the export has finished", glob)
	}
	return found, err
}

func openFile(path string, options engine.ScanOptions) (engine.Table, error) {
	if isParquet(path) {
		return openParquet(path, options.TempDir)
	}
	return openText(path, options)
}
