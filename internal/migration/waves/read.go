package waves

import (
	"context"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/hatbus/hatbus/internal/migration/ssis"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// readPackages reads all that is below a folder, and returns the packages that --entry names.
func (s *survey) readPackages(ctx context.Context, folder string) ([]*Package, error) {
	var files listing
	defer files.close()
	if err := files.add(folder); err != nil {
		return nil, err
	}
	s.Inputs = files.inputs
	s.addGap(files.skipped, "Links to folders, and an .ispac that was built from the packages beside it, were not "+
		"opened. Name one as DIR to read it.")

	s.byPath = map[string]*Package{}
	for _, file := range files.packages {
		p := &Package{Path: file.path, Status: Live, file: file, found: &ssis.Package{}, setByCaller: map[string]bool{}}
		s.Packages = append(s.Packages, p)
		s.byPath[p.Path] = p
		if s.byPath[strings.ToLower(p.Path)] == nil {
			s.byPath[strings.ToLower(p.Path)] = p
		}
	}

	var entries []*Package
	for _, name := range s.options.Entries {
		entry, err := s.findPackage(name)
		if err != nil {
			return nil, fmt.Errorf("--entry: %s has %w", folder, err)
		}
		entries = append(entries, entry)
	}
	if err := s.matchLineagePackages(folder); err != nil {
		return nil, err
	}

	if err := s.readAll(ctx, s.readProjects(files.projectFiles)); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Packages, func(p *Package) bool { return p.Error == "" }) {
		first := s.Packages[0]
		return nil, fmt.Errorf("no package in %s can be read; %s: %s", folder, first.Path, first.Error)
	}

	for _, p := range s.Packages {
		for _, unknown := range p.found.Unknown {
			p.addUnknown(unknown.Hidden, unknown.What)
		}
		if p.Error != "" {
			p.addUnknown(ssis.HidesCalls, "all that it does, since "+p.Error)
			s.warn("%s cannot be read: %s", p.Path, p.Error)
		}
	}
	return entries, nil
}

// packageAt returns the package with that path or, failing that, with it in another case. It may be nil.
func (s *survey) packageAt(name string) *Package {
	if p := s.byPath[name]; p != nil {
		return p
	}
	return s.byPath[strings.ToLower(name)]
}

// findPackage takes a path as a user types it. Its error completes a sentence that starts "FOLDER has".
func (s *survey) findPackage(name string) (*Package, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	for _, candidate := range []string{name, name + ".dtsx"} {
		if p := s.packageAt(candidate); p != nil {
			return p, nil
		}
	}
	return nil, fmt.Errorf("no package %q, by a path relative to it: %s", name, suggest.Hint(name, paths(s.Packages)))
}

// projects has the project of each folder that holds a file of one.
type projects map[string]*ssis.Project

func (s *survey) readProjects(files []packageFile) projects {
	all := projects{}
	for _, file := range files {
		folder := path.Dir(file.path)
		if all[folder] == nil {
			all[folder] = ssis.NewProject(folder)
		}

		err := file.read(func(content io.Reader) error { return all[folder].Add(file.path, content) })
		if err != nil {
			all[folder].MarkDamaged()
			s.warn("%s cannot be read: %s", file.path, err)
		}
	}
	return all
}

// of returns the project in a package's folder or else the nearest above it, but never one outside its .ispac.
func (all projects) of(file packageFile) *ssis.Project {
	folder := path.Dir(file.path)
	for all[folder] == nil {
		if folder == "." || folder == file.archive {
			return ssis.NewProject(path.Dir(file.path))
		}
		folder = path.Dir(folder)
	}
	return all[folder]
}

// readAll reads on every core, but never more bytes at once than one package may have.
func (s *survey) readAll(ctx context.Context, all projects) error {
	room := semaphore.NewWeighted(ssis.MaxSize)
	share := uint64(ssis.MaxSize / min(runtime.GOMAXPROCS(0), 8))

	for i, p := range s.Packages {
		weight := int64(min(max(p.file.size, share), ssis.MaxSize))
		if err := room.Acquire(ctx, weight); err != nil {
			return err
		}

		go func() {
			defer room.Release(weight)
			p.read(all.of(p.file))
		}()
		s.options.Progress(i, len(s.Packages))
	}
	return room.Acquire(ctx, ssis.MaxSize)
}

func (p *Package) read(project *ssis.Project) {
	err := p.file.read(func(content io.Reader) error {
		found, err := ssis.Read(content, project)
		if err == nil {
			p.found = found
		}
		return err
	})
	if err != nil {
		p.Error = err.Error()
	}
}
