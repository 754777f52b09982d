package scenarios

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// formatVersion is that of the scenario file. A file that gives none has the first.
const formatVersion = 1

// file is a scenario as it is written.
type file struct {
	Version     int             `yaml:"version"`
	Name        string          `yaml:"name,omitempty"`
	Description string          `yaml:"description,omitempty"`
	Seed        *int64          `yaml:"seed,omitempty"`
	Calendar    fileCalendar    `yaml:"calendar,flow"`
	Sources     []plan.Source   `yaml:"sources,omitempty"`
	Triggers    []plan.Trigger  `yaml:"triggers"`
	Overlap     plan.Overlap    `yaml:"overlap,omitempty"`
	Tasks       []plan.Task     `yaml:"tasks,omitempty"`
	Slots       int             `yaml:"slots,omitempty"`
	Ingest      plan.Ingest     `yaml:"ingest,omitempty,flow"`
	Write       keyed.Mode      `yaml:"write,omitempty"`
	Migration   *plan.Migration `yaml:"migration,omitempty"`
}

type fileCalendar struct {
	Every    calendar.Every `yaml:"every,omitempty"`
	From     string         `yaml:"from,omitempty"`
	To       string         `yaml:"to,omitempty"`
	Timezone string         `yaml:"timezone,omitempty"`
	Due      string         `yaml:"due,omitempty"`
}

//go:embed schema.json
var schema string

// Schema returns the JSON Schema of a scenario file, for editors.
func Schema() string { return schema }

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// builtins pairs each name with its English alias, in the order in which they are best read.
var builtins = [][2]string{
	{"zaman", "schedule"}, {"zaman_pencere", "lookback"}, {"olay", "event"}, {"hazirlik", "readiness"},
	{"bildirilen_parca", "manifest"}, {"sabit_esik", "threshold"},
	{"tam", "full"}, {"artimli", "incremental"}, {"degisiklik", "cdc"},
	{"zaman_damgasi", "watermark"}, {"silme", "deletes"}, {"gec_commit", "late-commit"},
	{"goc", "migration"}, {"goc_tek_seferde", "big-bang"},
}

// Builtin is a scenario that ships with hatbus.
type Builtin struct {
	Name        string `json:"name"`
	Alias       string `json:"alias"`
	Description string `json:"description"`
	// Text is its scenario file.
	Text string `json:"text,omitempty"`
}

// Builtins returns all the built-in scenarios.
func Builtins() ([]Builtin, error) {
	all := make([]Builtin, len(builtins))
	for i, names := range builtins {
		var err error
		if all[i], err = FindBuiltin(names[0]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// FindBuiltin finds a scenario by its name or alias, in any case and with or without Turkish letters.
func FindBuiltin(name string) (Builtin, error) {
	wanted := fold.Accents(strings.ReplaceAll(name, "-", "_"))
	var known []string
	for _, names := range builtins {
		if known = append(known, names[:]...); wanted != names[0] && wanted != strings.ReplaceAll(names[1], "-", "_") {
			continue
		}
		text, err := builtinFiles.ReadFile("builtin/" + names[0] + ".yaml")
		if err != nil {
			return Builtin{}, err
		}
		var f file
		_, err = config.Decode(names[0], string(text), &f)
		return Builtin{names[0], names[1], f.Description, string(text)}, err
	}
	return Builtin{}, fmt.Errorf("there is no scenario %.60q: %s (\"hatbus scenarios\" lists them)", name, suggest.Hint(name, known))
}

// read decodes a built-in scenario or, failing that name, a file.
func (d *draft) read(name string) error {
	builtin, unknown := FindBuiltin(name)
	text, shown := builtin.Text, "scenario "+builtin.Name
	if unknown != nil {
		var err error
		// One byte past the limit, so that a larger file is refused and not cut.
		text, err = delimited.ReadText(name, config.MaxSize+1)
		switch {
		case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`):
			return unknown
		case err != nil:
			return fmt.Errorf("cannot read the scenario file: %w; check the path", err)
		}
		shown, d.result.path = name, name
	}
	var err error
	if d.Document, err = config.Decode(shown, text, &d.file); err != nil {
		return err
	}
	if d.Name == "" {
		d.Name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	}
	return nil
}
