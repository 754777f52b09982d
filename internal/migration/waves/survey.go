package waves

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/ssis"
)

// Status is Live for a package that must move, and otherwise says why it need not.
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
	Path        string `json:"path"`
	Status      Status `json:"status"`
	DuplicateOf string `json:"duplicate_of,omitempty"`
	// Why gives the reason for the status. InDoubt is true of a package that is live only because of something unknown.
	Why     string `json:"why,omitempty"`
	InDoubt bool   `json:"in_doubt,omitempty"`

	Reads      []string `json:"reads"`
	Writes     []string `json:"writes"`
	Calls      []string `json:"calls"`
	CalledBy   []string `json:"called_by"`
	Procedures []string `json:"procedures"`
	Unknown    []string `json:"unknown"`
	// Error says why it could not be read. Then all that it does is unknown.
	Error string `json:"error,omitempty"`

	// Wave and Cycle count from 1. Wave is 0 unless it is live, and Cycle unless it is in one of Result.Cycles.
	Wave  int `json:"wave,omitempty"`
	Cycle int `json:"cycle,omitempty"`
	// Needs lists the live packages that must move no later than it does.
	Needs []Need `json:"-"`

	file  packageFile
	found *ssis.Package
	// original is the package that a duplicate is a copy of.
	original *Package
	// callees has one for each call, and nil for a package that is not there. possibleCallees has those that
	// such a call may mean.
	callees, possibleCallees []*Package
	// setByCaller has the parameters that some call sets.
	setByCaller map[string]bool
	// hidden says how much the things in Unknown may be doing.
	hidden        ssis.Hidden
	reads, writes []*table
}

// Need is one reason why a package must follow others: a Table that it reads and they write, or a Call to one.
type Need struct {
	Table, Call string
	Packages    []*Package
}

// representative returns the package that moves in this one's place: the original of a copy, or else itself.
func (p *Package) representative() *Package {
	if p == nil {
		return nil
	}
	return cmp.Or(p.original, p)
}

func (p *Package) addUnknown(hidden ssis.Hidden, what string) {
	p.Unknown = append(p.Unknown, what)
	p.hidden = max(p.hidden, hidden)
}

// Wave is what moves together. A table moves with the last package that writes it.
type Wave struct {
	Packages []string `json:"packages"`
	Tables   []string `json:"tables"`
}

// Cycle is packages that need one another, and the tables through which they do.
type Cycle struct {
	Wave     int      `json:"wave"`
	Packages []string `json:"packages"`
	// Tables starts with the one that most of the packages use.
	Tables []string `json:"tables"`
}

// Table is a table or a view with the live packages that use it.
type Table struct {
	Name      string   `json:"name"`
	Database  string   `json:"database,omitempty"`
	Wave      int      `json:"wave,omitempty"`
	WrittenBy []string `json:"written_by"`
	ReadBy    []string `json:"read_by"`
	Consumed  bool     `json:"consumed,omitempty"`
	Ignored   bool     `json:"ignored,omitempty"`
}

// Checked says which statuses were looked for. Without its flag, no package can have one.
type Checked struct {
	Unreached bool `json:"unreached"`
	Unread    bool `json:"unread"`
}

// Result is what a survey has found.
type Result struct {
	Packages []*Package `json:"packages"`
	Waves    []Wave     `json:"waves"`
	Cycles   []Cycle    `json:"cycles"`
	Tables   []*Table   `json:"tables"`

	// Unwritten names what consumers and needed packages read, and no live package is known to write. Hiding names the
	// packages that hide what they read. Both are empty unless they keep a package in doubt from being unread.
	Unwritten []string `json:"unwritten"`
	Hiding    []string `json:"hiding"`

	Checked    Checked  `json:"checked"`
	NotChecked []Gap    `json:"not_checked"`
	Warnings   []string `json:"warnings"`

	// Inputs has the path of each file that was read.
	Inputs []string `json:"-"`
}

// Gap is something that was not checked, with what to do about it, and the names that it concerns.
type Gap struct {
	What  string   `json:"what"`
	Names []string `json:"names,omitempty"`
}

// Options are the flags of the same names. Consumers and Lineage are paths.
type Options struct {
	Entries, Sources, IgnoredTables, ServerAliases []string
	Consumers, Lineage                             string
	Progress                                       func(done, total int)
}

// survey is a Result in the making.
type survey struct {
	*Result
	options Options
	// byPath has each package by its path, and also in lower case where that is no other's path.
	byPath  map[string]*Package
	catalog *catalog
	lineage *lineage
}

// Survey reads all the packages below a folder, or in an .ispac file.
func Survey(ctx context.Context, folder string, options Options) (*Result, error) {
	s := &survey{options: options, Result: &Result{
		Waves:      []Wave{},
		Cycles:     []Cycle{},
		Tables:     []*Table{},
		Unwritten:  []string{},
		Hiding:     []string{},
		Checked:    Checked{Unreached: len(options.Entries) > 0, Unread: options.Consumers != ""},
		NotChecked: []Gap{},
		Warnings:   []string{},
	}}

	consumers, err := readConsumers(options.Consumers)
	if err != nil {
		return nil, err
	}
	s.lineage, err = readLineage(options.Lineage)
	if err != nil {
		return nil, err
	}
	entries, err := s.readPackages(ctx, folder)
	if err != nil {
		return nil, err
	}

	s.linkCalls()
	if err := s.findTables(); err != nil {
		return nil, err
	}
	s.markCopies()
	if s.Checked.Unreached {
		s.markUnreached(entries)
	}
	if s.Checked.Unread {
		if err := s.markUnread(consumers); err != nil {
			return nil, err
		}
	}

	s.assignWaves()
	s.explain(entries)
	return s.Result, nil
}

func (s *survey) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

func (s *survey) live() []*Package {
	return onlyLive(s.Packages)
}

func onlyLive(packages []*Package) []*Package {
	return slices.DeleteFunc(slices.Clone(packages), func(p *Package) bool { return p.Status != Live })
}

// sortedSet returns a sorted list with no repeats, which is never nil.
func sortedSet(list []string) []string {
	return slices.Compact(append([]string{}, slices.Sorted(slices.Values(list))...))
}

func paths(packages []*Package) []string {
	var all []string
	for _, p := range packages {
		all = append(all, p.Path)
	}
	return sortedSet(all)
}
