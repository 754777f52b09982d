package survey

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/hatbus/hatbus/internal/ssis"
	"github.com/hatbus/hatbus/internal/table"
	"github.com/hatbus/hatbus/internal/tsql"
)

// list returns the packages below a folder, by path. It leaves out hidden names, as of Git and of macOS.
func list(folder string) (paths []string, err error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, fmt.Errorf("cannot read the packages: %w; check the path", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is no folder: name the one that holds the .dtsx files, or unzip an .ispac into one", folder)
	}
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return fmt.Errorf("cannot read all of %s: %w", folder, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".dtsx"):
			paths = append(paths, path)
		}
		return nil
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s holds no .dtsx file: name the folder of the packages, or unzip an .ispac into one", folder)
	}
	slices.Sort(paths)
	return paths, err
}

// readAll reads on every core, but never more bytes at once than one package may have.
func readAll(ctx context.Context, folder string, paths []string, progress func(done, total int)) ([]*Package, error) {
	all, room := make([]*Package, len(paths)), semaphore.NewWeighted(ssis.MaxSize)
	for i, path := range paths {
		p, full := &Package{Path: path, found: &ssis.Package{}}, filepath.Join(folder, path)
		all[i] = p
		info, err := os.Stat(full)
		switch {
		case err != nil:
			p.Error = errors.Unwrap(err).Error()
		case !info.Mode().IsRegular():
			p.Error = "it is not a plain file"
		case info.Size() > ssis.MaxSize:
			p.Error = ssis.ErrTooLarge.Error()
		default:
			size := max(info.Size(), int64(ssis.MaxSize/min(runtime.GOMAXPROCS(0), 8)))
			if err := room.Acquire(ctx, size); err != nil {
				return nil, err
			}
			go func() {
				defer room.Release(size)
				if err := p.read(full); err != nil {
					p.Error = err.Error()
				}
			}()
		}
		progress(i, len(paths))
	}
	return all, room.Acquire(ctx, ssis.MaxSize)
}

func (p *Package) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	found, err := ssis.Read(file)
	if err != nil {
		return err
	}
	for _, list := range []*[]string{&found.Reads, &found.Writes, &found.Procedures, &found.Unknown} {
		*list = slices.Clone(slices.Compact(slices.Sorted(slices.Values(*list))))
	}
	p.found = found
	return nil
}

// ReadConsumers reads one table name a line. A # starts a comment.
func ReadConsumers(path string) (names []string, err error) {
	text, err := table.ReadText(path, ssis.MaxSize+1)
	if err != nil {
		return nil, fmt.Errorf("--consumers: %w; check the path", err)
	} else if len(text) > ssis.MaxSize {
		return nil, fmt.Errorf("--consumers: %s is larger than the limit of 64 MiB", path)
	}
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// A spreadsheet adds empty cells, and may put the whole name in quotes.
		line = strings.Trim(line, " \t,;\u00a0")
		if inner := strings.Trim(line, `"`); !strings.Contains(inner, `"`) {
			line = inner
		}
		if name := tsql.Table(line); name != "" && line[0] != '#' {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, fmt.Errorf("--consumers: %s names no table, so every package would be unread: write one name a line, such as Sales.Orders", path)
	}
	return names, nil
}
