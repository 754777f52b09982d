package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// folderStore lists a folder on disk.
type folderStore struct {
	// location is the folder as the user gave it, and path is that made absolute.
	location, path string

	// root is the folder that the latest good listing went through. It is nil if that has been missing since.
	root fs.FileInfo
	// hadFiles is set if the latest good listing showed any.
	hadFiles bool
}

// folder is a folder that a listing went through.
type folder struct {
	// root is the source's own folder, with no links in its path, and name is relative to that.
	root, name string
	// changed is the latest time at which an entry was made or removed in it, or in a folder below it.
	changed calendar.Time
	// entries counts what lies directly in it.
	entries int
}

func openFolder(location string) (*folderStore, error) {
	if location == "" || location == "-" {
		return nil, errors.New("only a folder or s3://BUCKET/PREFIX can be watched: give one as the source's arrivals")
	}
	info, err := os.Stat(location)
	if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and a recorded history can only be rehearsed: "+
			"give the folder or the s3://BUCKET/PREFIX in which the files arrive", location)
	}

	absolute, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	return &folderStore{location: location, path: absolute}, nil
}

func (s *folderStore) list(ctx context.Context) (*listing, error) {
	rootPath, root, err := s.findRoot()
	if err != nil {
		return nil, err
	}
	found, err := s.walk(ctx, rootPath)
	if err != nil {
		return nil, err
	}

	// A walk passes over what vanishes under it, so it would take a folder that is moved away for a smaller one.
	_, after, err := s.findRoot()
	if err != nil {
		return nil, err
	}
	if !os.SameFile(root, after) {
		return nil, fmt.Errorf("%s was replaced while it was being listed", s.location)
	}

	// This is how the mount point of a lost disk looks.
	isReplaced := s.root == nil || !os.SameFile(s.root, root)
	if isReplaced && s.hadFiles && len(found.files) == 0 {
		return found, fmt.Errorf("%s was replaced by a folder with no files: check that its disk is mounted. "+
			"It is read again once it has a file", s.location)
	}

	s.root = root
	s.hadFiles = len(found.files) > 0
	return found, nil
}

// findRoot follows the links in the folder's path.
func (s *folderStore) findRoot() (string, fs.FileInfo, error) {
	var info fs.FileInfo
	resolved, err := filepath.EvalSymlinks(s.path)
	if err == nil {
		info, err = os.Stat(resolved)
	}

	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A new folder may get the number of the old one, and would then pass for it.
		s.root = nil
		return "", nil, fmt.Errorf("the folder %s does not exist: make it, or correct the path", s.location)
	case err != nil:
		return "", nil, fmt.Errorf("the folder %s cannot be read: %w", s.location, err)
	case !info.IsDir():
		s.root = nil
		return "", nil, fmt.Errorf("%s is a file, and no longer a folder", s.location)
	}
	return resolved, info, nil
}

func (s *folderStore) walk(ctx context.Context, root string) (*listing, error) {
	found := &listing{folders: []folder{{root: root, name: "."}}}
	// above holds the indexes of the folders that the walk is in, from the root down.
	above := []int{0}

	notes, err := history.WalkFolder(os.DirFS(root), s.location, func(name string, info fs.FileInfo) error {
		parent := path.Dir(name)
		for found.folders[above[len(above)-1]].name != parent && len(above) > 1 {
			above = above[:len(above)-1]
		}
		found.folders[above[len(above)-1]].entries++

		modified := calendar.TimeOf(info.ModTime())
		if !info.IsDir() {
			stamp := stampOf(info.Size(), info.ModTime(), "")
			found.files = append(found.files, file{name: name, bytes: info.Size(), modified: modified, stamp: stamp})
			return nil
		}
		if history.NeverHoldsData(info.Name()) {
			return fs.SkipDir
		}

		for _, i := range above {
			found.folders[i].changed = max(found.folders[i].changed, modified)
		}
		above = append(above, len(found.folders))
		found.folders = append(found.folders, folder{root: root, name: name, changed: modified})
		return ctx.Err()
	})
	found.notes = notes
	return found, err
}
