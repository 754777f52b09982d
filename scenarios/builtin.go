package scenarios

import (
	"embed"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// builtins holds each Turkish name with its English alias, in the order in which the scenarios are best read.
var builtins = []Builtin{
	{Name: "zaman", Alias: "schedule"},
	{Name: "zaman_pencere", Alias: "lookback"},
	{Name: "olay", Alias: "event"},
	{Name: "hazirlik", Alias: "readiness"},
	{Name: "bildirilen_parca", Alias: "manifest"},
	{Name: "sabit_esik", Alias: "threshold"},
	{Name: "tam", Alias: "full"},
	{Name: "artimli", Alias: "incremental"},
	{Name: "degisiklik", Alias: "cdc"},
	{Name: "zaman_damgasi", Alias: "watermark"},
	{Name: "silme", Alias: "deletes"},
	{Name: "gec_commit", Alias: "late-commit"},
	{Name: "goc", Alias: "migration"},
	{Name: "goc_tek_seferde", Alias: "big-bang"},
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
	var all []Builtin
	for _, listed := range builtins {
		builtin, err := readBuiltin(listed)
		if err != nil {
			return nil, err
		}
		all = append(all, builtin)
	}
	return all, nil
}

// FindBuiltin finds a scenario by its name or alias, in any case and with or without Turkish letters.
func FindBuiltin(name string) (Builtin, error) {
	// Names are joined by _ and aliases by -, and either mark is taken for the other. fold.Name would also drop the
	// marks, and so hide a user's file called olay_.
	asName := strings.ReplaceAll(fold.Accents(name), "-", "_")
	asAlias := strings.ReplaceAll(asName, "_", "-")

	var known []string
	for _, listed := range builtins {
		if listed.Name == asName || listed.Alias == asAlias {
			return readBuiltin(listed)
		}
		known = append(known, listed.Name, listed.Alias)
	}
	return Builtin{}, fmt.Errorf("there is no scenario %.60q: %s (\"hatbus scenarios\" lists them)",
		name, suggest.Hint(name, known))
}

// readBuiltin adds the text and the description to an item of builtins.
func readBuiltin(builtin Builtin) (Builtin, error) {
	text, err := builtinFiles.ReadFile("builtin/" + builtin.Name + ".yaml")
	if err != nil {
		return Builtin{}, err
	}
	builtin.Text = string(text)

	var settings file
	if _, err := config.Decode(builtin.Name, builtin.Text, &settings); err != nil {
		return Builtin{}, err
	}
	builtin.Description = settings.Description
	return builtin, nil
}
