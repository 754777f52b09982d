package waves

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/ssis"
)

// packageFile is a package or a file of its project, on disk or in an .ispac.
type packageFile struct {
	// path is relative to the folder. That of a file in an .ispac goes on from the path of the .ispac.
	path string
	size uint64
	open func() (io.ReadCloser, error)
	// archive is the path of its .ispac, if it is in one.
	archive string
	// err says why it cannot be read.
	err error
}

// read hands the file's content to use, unless it is over the limit.
func (f packageFile) read(use func(io.Reader) error) error {
	if f.err != nil {
		return f.err
	}
	if f.size > ssis.MaxSize {
		return ssis.ErrTooLarge
	}

	content, err := f.open()
	if err != nil {
		return withoutPath(err)
	}
	defer content.Close()
	return use(content)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// listing is the files below a folder.
type listing struct {
	packages, projectFiles []packageFile
	// inputs has the paths on disk, and skipped those that may hold packages and were left out.
	inputs, skipped []string
	archives        []io.Closer
}

func (l *listing) close() {
	for _, archive := range l.archives {
		_ = archive.Close() // it was only read
	}
}

func hasExtension(name, extension string) bool {
	return strings.EqualFold(path.Ext(name), extension)
}

// add lists a folder or an .ispac.
func (l *listing) add(root string) error {
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the packages: %w; check the path", err)
	case info.IsDir():
		err = l.addFolder(root)
	case info.Mode().IsRegular() && hasExtension(root, ".ispac"):
		err = l.addArchive(root, ".")
		if err != nil {
			err = fmt.Errorf("cannot read %s: %w", root, err)
		}
	default:
		return fmt.Errorf("%s is no folder: name the one that holds the .dtsx files, or an .ispac file", root)
	}
	if err != nil {
		return err
	}

	if l.packages == nil {
		return fmt.Errorf("%s holds no .dtsx file: name the folder of the packages, or an .ispac file", root)
	}
	slices.SortFunc(l.packages, func(a, b packageFile) int { return strings.Compare(a.path, b.path) })
	return nil
}

// isHidden is true of the files of Git and of macOS.
func isHidden(name string) bool {
	return name != "." && strings.HasPrefix(path.Base(name), ".")
}

func (l *listing) addFolder(root string) error {
	var archives []string
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot read all of %s: %w", root, err)
		case isHidden(name) && entry.IsDir():
			return fs.SkipDir
		case isHidden(name) || entry.IsDir():
		case hasExtension(name, ".ispac"):
			archives = append(archives, name)
		case hasExtension(name, ".dtsx") || ssis.IsProjectFile(name):
			l.inputs = append(l.inputs, filepath.Join(root, name))
			l.addFile(fileOnDisk(root, name))
		case entry.Type() == fs.ModeSymlink:
			if info, err := os.Stat(filepath.Join(root, name)); err == nil && info.IsDir() {
				l.skipped = append(l.skipped, name)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	hasSources := map[string]bool{}
	for _, file := range l.packages {
		hasSources[path.Dir(file.path)] = true
	}
	for _, name := range archives {
		// Visual Studio builds a project's packages into its bin/CONFIGURATION folder.
		bin := path.Dir(path.Dir(name))
		if strings.EqualFold(path.Base(bin), "bin") && hasSources[path.Dir(bin)] {
			l.skipped = append(l.skipped, name)
			continue
		}

		err := fileOnDisk(root, name).err
		if err == nil {
			err = l.addArchive(filepath.Join(root, name), name)
		}
		if err != nil {
			l.packages = append(l.packages, packageFile{path: name, err: err})
		}
	}
	return nil
}

func fileOnDisk(root, name string) packageFile {
	full := filepath.Join(root, name)
	file := packageFile{path: name, open: func() (io.ReadCloser, error) { return os.Open(full) }}

	info, err := os.Stat(full)
	switch {
	case err != nil:
		file.err = withoutPath(err)
	case !info.Mode().IsRegular():
		file.err = errors.New("it is not a plain file")
	default:
		file.size = uint64(info.Size())
	}
	return file
}

func (l *listing) addFile(file packageFile) {
	switch {
	case isHidden(file.path):
	case hasExtension(file.path, ".dtsx"):
		l.packages = append(l.packages, file)
	case ssis.IsProjectFile(file.path):
		l.projectFiles = append(l.projectFiles, file)
	}
}

// addArchive lists an .ispac, which is a zip file, as if it were the folder of that name. Nothing is unpacked to disk,
// and archive/zip stops at the size that an entry states.
func (l *listing) addArchive(full, name string) error {
	l.inputs = append(l.inputs, full)
	archive, err := zip.OpenReader(full)
	if errors.Is(err, fs.ErrPermission) {
		return withoutPath(err)
	}
	if err != nil {
		return errors.New("it is no .ispac, or is cut off: build or export the project again")
	}
	l.archives = append(l.archives, archive)

	files := map[string]packageFile{}
	for _, entry := range archive.File {
		// The names are those of a URL, with %20 for a space.
		inner, err := url.PathUnescape(entry.Name)
		if err != nil {
			inner = entry.Name
		}
		inner = path.Join(name, path.Clean("/"+strings.ReplaceAll(inner, `\`, "/")))

		if _, twice := files[inner]; twice {
			return fmt.Errorf("it holds %s twice: build or export the project again", entry.Name)
		}
		files[inner] = packageFile{path: inner, size: entry.UncompressedSize64, open: entry.Open, archive: name}
	}

	for _, inner := range slices.Sorted(maps.Keys(files)) {
		l.addFile(files[inner])
	}
	return nil
}
