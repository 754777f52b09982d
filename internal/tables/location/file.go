package location

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
)

// openFiles opens a file, a folder or a glob. A path that exists is never taken for a glob.
func openFiles(ctx context.Context, where string, options Options) (Table, error) {
	root, pattern, empty := where, []string(nil), "the folder %s holds no .csv, .tsv or .parquet file: check the path, and that the export has finished"
	switch info, err := os.Stat(where); {
	case err == nil && !info.IsDir():
		return openFile(ctx, where, options)
	case err == nil:
	case strings.ContainsAny(where, wildcards) && Redact(where) == where:
		root, pattern = splitGlob(where)
		empty = "no file matches %s: check the pattern, and that the export has finished"
	default:
		return nil, cannotOpen(where, err)
	}
	found, err := list(root, pattern)
	if err != nil {
		return nil, err
	}
	if len(found.paths) == 0 {
		return nil, fmt.Errorf(empty, where)
	}
	return openFolder(ctx, where, found, options)
}

func openFile(ctx context.Context, path string, options Options) (Table, error) {
	switch {
	case isParquet(path):
		return openParquet(path, options.TempDir)
	case sqlitePageSize(ctx, path) > 0:
		return nil, fmt.Errorf("%s is a SQLite database: give it as %s", path, words.Shell("sqlite:"+path))
	}
	return openText(path, options)
}
