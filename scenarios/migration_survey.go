package scenarios

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

const (
	maxSurveyBytes = 64 << 20
	maxModels      = 5000
	// monthsOfStarts is over how many months the waves of a survey start, unless the scenario says when each does.
	monthsOfStarts = 5
)

// surveyedFigures are the keys that a survey replaces.
var surveyedFigures = []string{
	"migration.tables", "migration.packages", "migration.dead", "migration.models", "migration.new.critical_path",
}

// readSurvey takes a migration's structure from the JSON of "hatbus waves", if the scenario names such a file.
func (d *draft) readSurvey() error {
	const key = "migration.survey"
	m := d.Migration
	if m.Survey == "" {
		return nil
	}

	// A path in a file is relative to that file, and one in a flag to the working folder.
	isInFile := !strings.HasPrefix(d.Origin(key), "--")
	if isInFile && !filepath.IsAbs(m.Survey) {
		m.Survey = filepath.Join(filepath.Dir(d.result.path), m.Survey)
	}
	survey, err := loadSurvey(m.Survey)
	if err != nil {
		return d.Errorf(key, "%w", err)
	}

	m.Surveyed = modelsOf(survey)
	if len(m.Surveyed) < 2 || len(m.Surveyed) > maxModels {
		return d.Errorf(key, "%s has %d live packages that write a table, and a migration takes 2 to %d",
			m.Survey, len(m.Surveyed), maxModels)
	}
	if err := d.takeFigures(survey); err != nil {
		return err
	}
	return d.takeWaves()
}

func loadSurvey(path string) (*waves.Result, error) {
	text, err := delimited.ReadText(path, maxSurveyBytes+1)
	if err != nil {
		return nil, fmt.Errorf("cannot read the survey: %w; check the path", err)
	}
	if len(text) > maxSurveyBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 64 MiB", path)
	}

	var survey waves.Result
	err = json.Unmarshal([]byte(text), &survey)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a %s", cmp.Or(wrongType.Field, "the whole"), wrongType.Value)
	}

	isIncomplete := survey.Waves == nil || slices.Contains(survey.Packages, nil) || slices.Contains(survey.Tables, nil)
	if err == nil && isIncomplete {
		err = errors.New("it lacks the waves, packages or tables")
	}
	if err != nil {
		return nil, fmt.Errorf(`%s is not what "hatbus waves --format json" prints: %w`, path, err)
	}
	return &survey, nil
}

// modelsOf makes a model of each live package that a table moves with. Its inputs are the models of the tables that it
// reads, except those of a later wave, and those that would close a cycle. The waves are counted without those that
// have no table.
func modelsOf(survey *waves.Result) []plan.SurveyedModel {
	waveOf := map[string]int{}
	for _, p := range survey.Packages {
		waveOf[p.Path] = p.Wave
	}

	tables := map[string]int{}
	needs := map[string][]string{}
	for _, table := range survey.Tables {
		owner := slices.IndexFunc(table.WrittenBy, func(path string) bool { return waveOf[path] == table.Wave })
		if table.Wave == 0 || owner < 0 {
			continue
		}

		tables[table.WrittenBy[owner]]++
		for _, reader := range table.ReadBy {
			needs[reader] = append(needs[reader], table.WrittenBy[owner])
		}
	}

	byWave := slices.Sorted(maps.Keys(tables))
	slices.SortStableFunc(byWave, func(a, b string) int { return cmp.Compare(waveOf[a], waveOf[b]) })

	var models []plan.SurveyedModel
	// numbers has -1 for a package whose inputs are still being visited.
	numbers := map[string]int{}

	var visit func(path string, wave int)
	visit = func(path string, wave int) {
		if _, isVisited := numbers[path]; isVisited {
			return
		}
		numbers[path] = -1

		model := plan.SurveyedModel{Package: path, Wave: wave, Tables: tables[path]}
		for _, need := range needs[path] {
			if waveOf[need] > waveOf[path] {
				continue
			}
			visit(need, wave)
			if numbers[need] >= 0 {
				model.Inputs = append(model.Inputs, numbers[need])
			}
		}

		numbers[path] = len(models)
		models = append(models, model)
	}

	wave := 0
	for i, path := range byWave {
		if i > 0 && waveOf[path] != waveOf[byWave[i-1]] {
			wave++
		}
		visit(path, wave)
	}
	return models
}

// takeFigures sets the size of the estate. A figure that the user has given too must agree.
func (d *draft) takeFigures(survey *waves.Result) error {
	m := d.Migration
	given := []any{m.Tables, m.Packages, m.Dead, m.Models, m.New.CriticalPath}

	dead := 0
	for _, p := range survey.Packages {
		if p.Wave == 0 {
			dead++
		}
	}
	m.Packages = len(survey.Packages)
	m.Dead = float64(dead) / float64(m.Packages)
	m.Models = len(m.Surveyed)

	m.Tables = 0
	depths := make([]int, m.Models)
	for i, model := range m.Surveyed {
		m.Tables += model.Tables
		for _, input := range model.Inputs {
			depths[i] = max(depths[i], depths[input])
		}
		depths[i]++
	}
	m.New.CriticalPath = slices.Max(depths)

	for i, found := range []any{m.Tables, m.Packages, m.Dead, m.Models, m.New.CriticalPath} {
		if key := surveyedFigures[i]; d.isWritten(key) && given[i] != found {
			return d.Errorf(key, "%s is %v, and the survey says %v: leave it out", key, given[i], found)
		}
	}
	return nil
}

// takeWaves makes sure that there is a month for the start of each of the survey's waves.
func (d *draft) takeWaves() error {
	m := d.Migration
	count := m.Surveyed[len(m.Surveyed)-1].Wave + 1

	switch {
	case count > maxWaves:
		return d.Errorf("migration.survey", "%s has %d waves with tables, and a migration takes up to %d",
			m.Survey, count, maxWaves)
	case d.isWritten("migration.waves") && len(m.Waves) != count:
		return d.Errorf("migration.waves", "migration.waves has %d months, and the survey has %d waves with tables: "+
			"give the month in which each starts, or leave it out", len(m.Waves), count)
	case d.isWritten("migration.waves"):
		return nil
	}

	m.Waves = make([]int, count)
	for wave := range m.Waves {
		m.Waves[wave] = 1 + wave*min(count, monthsOfStarts)/count
	}
	return nil
}
