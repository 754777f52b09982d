package history

import (
	"errors"
	"io/fs"

	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// ReadFolder takes each file below a folder to have arrived when it was last modified. It follows a link to a file,
// but not one to a folder. Errors call the folder name.
func ReadFolder(folder fs.FS, name string, opts Options) (*History, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}

	noLine := func() int { return 0 }
	r := &folderReader{listing: newListing(format{name: "a folder"}, name, noLine, opts), folder: folder}
	if err := fs.WalkDir(folder, ".", r.visit); err != nil {
		return nil, err
	}

	r.notef("the time of arrival is when a file was last modified: " +
		"a copy that keeps times (cp -p, rsync -a) shows when it was written, not when it landed")
	r.noteLeftOut(r.irregular, "name", "of a linked folder or a special file")
	return r.finish()
}

// folderReader lists the files of a real folder.
type folderReader struct {
	*listing
	folder fs.FS
	// irregular holds the names that are neither a file nor a folder that is walked.
	irregular sample
}

// visit is an fs.WalkDirFunc.
func (r *folderReader) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return r.unreadable(path, err)
	}
	if entry.IsDir() {
		return nil
	}

	info, err := fs.Stat(r.folder, path)
	if err != nil {
		return r.unreadable(path, err)
	}
	if !info.Mode().IsRegular() {
		r.irregular.add(path)
		return nil
	}

	at := dates.At(info.ModTime().UTC())
	if err := at.CheckYear(); err != nil {
		return r.errorf(0, "the time of %s %w", delimited.Quote(path), err)
	}
	return r.addFile(path, at, info.Size())
}

// unreadable explains an error. It returns nil for a link to nothing, and for a file that a writer has just moved.
func (r *folderReader) unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return r.errorf(0, "%s cannot be read (%w): get access to it, or give a folder without it",
		delimited.Quote(path), err)
}
