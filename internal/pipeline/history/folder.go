package history

import (
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

// ReadFolder takes each file below a folder to have arrived when it was last modified. It follows a link to a file,
// but not one to a folder. Errors call the folder name.
func ReadFolder(folder fs.FS, name string, opts Options) (*History, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}

	l := newListing(format{name: "a folder"}, name, noLine, opts)
	notes, err := WalkFolder(folder, name, func(path string, info fs.FileInfo) error {
		if info.IsDir() {
			return nil
		}
		return l.addModified(path, info.ModTime(), info.Size())
	})
	if err != nil {
		return nil, err
	}

	l.notef("the time of arrival is when a file was last modified: " +
		"a copy that keeps times (cp -p, rsync -a) shows when it was written, not when it landed")
	l.notes = append(l.notes, notes...)
	return l.finish()
}

// WalkFolder calls visit for each regular file and each folder below a folder, and for a link to a file as for that
// file. A folder comes before what it holds, and visit may return fs.SkipDir for it. It returns notes on what else
// was there. Errors call the folder name.
func WalkFolder(folder fs.FS, name string, visit func(path string, info fs.FileInfo) error) ([]string, error) {
	w := &folderWalk{folder: folder, name: name, visit: visit}
	if err := fs.WalkDir(folder, ".", w.step); err != nil {
		return nil, err
	}

	notes := w.irregular.appendNote(nil, "name", "of a linked folder or a special file")
	return w.garbled.appendNote(notes, "name", notUTF8), nil
}

// folderWalk goes through a real folder.
type folderWalk struct {
	folder fs.FS
	name   string
	visit  func(path string, info fs.FileInfo) error
	// irregular holds the names that are neither a file nor a folder that is walked.
	irregular sample
	// garbled holds the names that are not UTF-8, which an fs.FS cannot open.
	garbled sample
}

// step is an fs.WalkDirFunc.
func (w *folderWalk) step(path string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil:
		return w.unreadable(path, err)
	case path == ".":
		return nil
	case !utf8.ValidString(path):
		w.garbled.add(path)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}

	info, err := entry.Info()
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		info, err = fs.Stat(w.folder, path)
	}
	if err != nil {
		return w.unreadable(path, err)
	}
	if !info.Mode().IsRegular() && !entry.IsDir() {
		w.irregular.add(path)
		return nil
	}
	return w.visit(path, info)
}

// unreadable explains an error. It returns nil for a link to nothing, and for a file that a writer has just moved.
func (w *folderWalk) unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) && path != "." {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %s cannot be read (%w): get access to it, or give a folder without it",
		w.name, delimited.Quote(path), err)
}
