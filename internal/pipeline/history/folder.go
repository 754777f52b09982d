package history

import (
	"errors"
	"io/fs"

	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// ReadFolder takes each file below a folder to have arrived when it was last
// modified. It follows a link to a file, but not one to a folder. Errors call the folder name.
func ReadFolder(folder fs.FS, name string, opts Options) (*History, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	l := newListing(format{name: "a folder"}, name, func() int { return 0 }, opts)
	var links sample
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && !entry.IsDir() {
			info, err = fs.Stat(folder, path)
		}
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // a link to nothing, or a writer has just moved it
		case err != nil:
			return l.errorf(0, "%s cannot be read (%w): get access to it, or give a folder without it", delimited.Quote(path), err)
		case entry.IsDir():
			return nil
		case !info.Mode().IsRegular():
			links.add(path)
			return nil
		}
		at := dates.At(info.ModTime().UTC())
		if err := at.CheckYear(); err != nil {
			return l.errorf(0, "the time of %s %w", delimited.Quote(path), err)
		}
		return l.addFile(path, at, info.Size())
	})
	if err != nil {
		return nil, err
	}
	l.notef("the time of arrival is when a file was last modified: a copy that keeps times (cp -p, rsync -a) shows when it was written, not when it landed")
	l.noteLeftOut(links, "name", "of a linked folder or a special file")
	return l.finish()
}
