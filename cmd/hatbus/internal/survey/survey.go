// Package survey reads a tree of SSIS packages, says which of them are live, and orders those into waves.
package survey

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/ssis"
	"github.com/hatbus/hatbus/internal/suggest"
	"github.com/hatbus/hatbus/internal/waves"
)

// Status says why a package need not move, or that it must.
type Status string

// A package has the first of these that applies.
const (
	Empty     Status = "empty"
	Duplicate Status = "duplicate"
	Unreached Status = "unreached"
	Unread    Status = "unread"
	Live      Status = "live"
)

// Statuses lists the values of Status.
var Statuses = []Status{Live, Unread, Unreached, Duplicate, Empty}

// Package is one file. Its lists are sorted, and never null.
type Package struct {
	Path        string   `json:"path"`
	Status      Status   `json:"status"`
	DuplicateOf string   `json:"duplicate_of,omitempty"`
	Reads       []string `json:"reads"`
	Writes      []string `json:"writes"`
	Calls       []string `json:"calls"`
	Procedures  []string `json:"procedures"`
	Unknown     []string `json:"unknown"`
	// Error says why it could not be read. Then all that it does is unknown.
	Error string `json:"error,omitempty"`
	// Wave counts from 1, and is 0 unless it is live. Packages that need one another have the same Cycle.
	Wave  int `json:"wave,omitempty"`
	Cycle int `json:"-"`

	found    *ssis.Package
	original *Package
	// callees has nil for one that is not there.
	callees []*Package
}

// moves returns the package that stands for a copy, or else the package itself.
func (p *Package) moves() *Package {
	if p == nil {
		return nil
	}
	return cmp.Or(p.original, p)
}

// Wave is what moves together. A table moves with the last package that writes it.
type Wave struct {
	Packages []string `json:"packages"`
	Tables   []string `json:"tables"`
}

// Result is a tree of packages.
type Result struct {
	Packages []*Package `json:"packages"`
	Waves    []Wave     `json:"waves"`
	Warnings []string   `json:"warnings"`

	// spellings has the first spelling of each name, since case does not count.
	spellings map[string]string
}

// Options are the flags of the same names, with the consumers already read.
type Options struct {
	Entries, Consumers []string
	Progress           func(done, total int)
}

// Folder surveys all the packages below one.
func Folder(ctx context.Context, folder string, options Options) (*Result, error) {
	paths, err := list(folder)
	if err != nil {
		return nil, err
	}
	var entries []int
	for _, entry := range options.Entries {
		entry = path.Clean(strings.ReplaceAll(filepath.ToSlash(entry), `\`, "/"))
		at := slices.Index(paths, entry)
		if at < 0 {
			at = slices.IndexFunc(paths, func(path string) bool {
				return strings.EqualFold(path, entry) || strings.EqualFold(path, entry+".dtsx")
			})
		}
		if entries = append(entries, at); at < 0 {
			return nil, fmt.Errorf("--entry: %s has no package %q, by a path relative to it: %s", folder, entry, suggest.Hint(entry, paths))
		}
	}
	r := &Result{Waves: []Wave{}, Warnings: []string{}, spellings: map[string]string{}}
	if r.Packages, err = readAll(ctx, folder, paths, options.Progress); err != nil {
		return nil, err
	}
	if first := r.Packages[0]; !slices.ContainsFunc(r.Packages, func(p *Package) bool { return p.Error == "" }) {
		return nil, fmt.Errorf("no package in %s can be read; %s: %s", folder, first.Path, first.Error)
	}
	r.link()
	r.describe()
	if entries != nil {
		r.markUnreached(entries)
	}
	if options.Consumers != nil {
		r.markUnread(options.Consumers)
	}
	r.order()
	return r, nil
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func tidy(list []string) []string {
	return slices.Compact(append([]string{}, slices.Sorted(slices.Values(list))...))
}

func (r *Result) spell(names []string) []string {
	for i, name := range names {
		folded := strings.ToLower(name)
		names[i] = cmp.Or(r.spellings[folded], name)
		r.spellings[folded] = names[i]
	}
	return tidy(names)
}

// describe fills in what each package says of itself.
func (r *Result) describe() {
	firsts := map[string][]*Package{}
	for _, p := range r.Packages {
		p.Writes, p.Reads, p.Procedures = r.spell(p.found.Writes), r.spell(p.found.Reads), r.spell(p.found.Procedures)
		for _, name := range p.Procedures {
			p.Unknown = append(p.Unknown, "what "+name+" reads and writes")
		}
		if at := slices.IndexFunc(firsts[p.found.Fingerprint], p.callsAlike); at >= 0 {
			p.original = firsts[p.found.Fingerprint][at]
		}
		switch p.Status = Live; {
		case p.Error != "":
			p.Unknown = append(p.Unknown, "all that it does, since "+p.Error)
			r.warn("%s cannot be read: %s", p.Path, p.Error)
		case p.found.Tasks == 0:
			p.Status = Empty
		case p.original != nil:
			p.Status, p.DuplicateOf = Duplicate, p.original.Path
		default:
			firsts[p.found.Fingerprint] = append(firsts[p.found.Fingerprint], p)
		}
		p.Unknown = tidy(append(p.Unknown, p.found.Unknown...))
	}
}

// callsAlike is false of a copy whose calls find other packages than the original's do.
func (p *Package) callsAlike(original *Package) bool {
	return slices.EqualFunc(p.callees, original.callees, func(a, b *Package) bool { return a == nil || b == nil || a.found.Fingerprint == b.found.Fingerprint })
}

// link finds what each package calls: in its own folder or, if a connection names it, wherever only one has that name.
func (r *Result) link() {
	byPath, byName := map[string]*Package{}, map[string][]*Package{}
	for _, p := range r.Packages {
		name := strings.ToLower(path.Base(p.Path))
		if byPath[strings.ToLower(p.Path)] = p; len(byName[name]) == 0 || byName[name][0].found.Fingerprint != p.found.Fingerprint {
			byName[name] = append(byName[name], p)
		}
	}
	for _, p := range r.Packages {
		for _, call := range p.found.Calls {
			beside := path.Join(path.Dir(p.Path), call.File)
			callee, namesakes := byPath[strings.ToLower(beside)], byName[strings.ToLower(call.File)]
			if callee == nil && !call.SameProject && len(namesakes) == 1 {
				callee = namesakes[0]
			}
			if p.callees = append(p.callees, callee); callee == nil {
				p.Calls, p.Unknown = append(p.Calls, beside), append(p.Unknown, "what "+beside+" does, which it calls and which is not there")
			} else {
				p.Calls = append(p.Calls, callee.Path)
			}
		}
		p.Calls = tidy(p.Calls)
	}
}

func (r *Result) order() {
	live := slices.DeleteFunc(slices.Clone(r.Packages), func(p *Package) bool { return p.Status != Live })
	places, tables := map[*Package]int{}, map[string]int{}
	for i, p := range live {
		places[p] = i
	}
	number := func(names []string) (numbers []int) {
		for _, name := range names {
			if _, known := tables[name]; !known {
				tables[name] = len(tables)
			}
			numbers = append(numbers, tables[name])
		}
		return numbers
	}
	jobs := make([]waves.Job, len(live))
	for i, p := range live {
		jobs[i] = waves.Job{Reads: number(p.Reads), Writes: number(p.Writes)}
		for _, callee := range p.callees {
			if place, moves := places[callee.moves()]; moves {
				jobs[i].Calls = append(jobs[i].Calls, place)
			}
		}
	}
	wave, cycle := waves.Order(jobs)
	last := map[string]int{}
	for i, p := range live {
		for len(r.Waves) <= wave[i] {
			r.Waves = append(r.Waves, Wave{Tables: []string{}})
		}
		p.Wave, p.Cycle, r.Waves[wave[i]].Packages = wave[i]+1, cycle[i], append(r.Waves[wave[i]].Packages, p.Path)
		for _, table := range p.Writes {
			last[table] = max(last[table], wave[i])
		}
	}
	for table, wave := range last {
		r.Waves[wave].Tables = append(r.Waves[wave].Tables, table)
	}
	for _, wave := range r.Waves {
		slices.Sort(wave.Tables)
	}
}
