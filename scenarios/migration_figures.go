package scenarios

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Figures says which figures of a migration are the user's own. A result rests on the assumed ones just as much.
type Figures struct {
	// Given has those of the user's file and of Options.Set.
	Given []Figure `json:"given"`
	// Assumed has the others, which are those of the built-in estate.
	Assumed []Figure `json:"assumed"`
}

// Figure is one setting, as Options.Set takes it.
type Figure struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (f *Figures) clone() *Figures {
	if f == nil {
		return nil
	}
	return &Figures{Given: append([]Figure{}, f.Given...), Assumed: append([]Figure{}, f.Assumed...)}
}

// traceFigures sorts the figures of a migration into given and assumed. It notes a mixture of the two, whose result is
// easily taken for the user's own, also where the output has no room for that.
func (d *draft) traceFigures() error {
	figures := &Figures{}
	for _, part := range []struct {
		path  string
		value any
	}{
		{path: "migration", value: *d.Migration},
		{path: "slots", value: d.Slots},
		{path: "ingest.method", value: d.Ingest.Method},
	} {
		if err := d.trace(figures, part.path, reflect.ValueOf(part.value)); err != nil {
			return err
		}
	}
	if err := d.traceFeeds(figures); err != nil {
		return err
	}
	d.result.figures = figures

	if len(figures.Given) > 0 && len(figures.Assumed) > 0 {
		note := fmt.Sprintf(`Of the figures of %s, %s given and %s assumed, which "hatbus run" lists.`,
			d.Name, countThatAre(figures.Given), countThatAre(figures.Assumed))
		d.result.notes = append(d.result.notes, note)
	}
	return nil
}

func countThatAre(figures []Figure) string {
	return words.Number(len(figures)) + words.Pick(len(figures), " is", " are")
}

// traceFeeds adds the sources' feeds that are those of a built-in scenario. A file has to give its own.
func (d *draft) traceFeeds(figures *Figures) error {
	for i, source := range d.Sources {
		path := "sources." + strconv.Itoa(i) + ".feed"
		if source.Feed == nil || d.result.path != "" {
			continue
		}
		if err := d.trace(figures, path, reflect.ValueOf(*source.Feed)); err != nil {
			return err
		}
	}
	return nil
}

// trace adds the figures at a path. A spread, a list or a feed is one figure, unless only a part of it was given.
func (d *draft) trace(figures *Figures, path string, value reflect.Value) error {
	var parts Figures
	for key, part := range partsOf(value) {
		if err := d.trace(&parts, path+"."+key, part); err != nil {
			return err
		}
	}

	isSection := value.Kind() == reflect.Struct && !slices.Contains(wholeFigures, value.Type())
	isPartlyGiven := !d.isGiven(path) && len(parts.Given) > 0
	if isSection || isPartlyGiven {
		figures.Given = append(figures.Given, parts.Given...)
		figures.Assumed = append(figures.Assumed, parts.Assumed...)
		return nil
	}

	text, err := yaml.MarshalWithOptions(value.Interface(), yaml.Flow(true))
	if err != nil {
		return err
	}

	figure := Figure{Key: path, Value: strings.TrimSpace(string(text))}
	if d.isGiven(path) {
		figures.Given = append(figures.Given, figure)
	} else {
		figures.Assumed = append(figures.Assumed, figure)
	}
	return nil
}

// wholeFigures are the structs that are shown as one figure.
var wholeFigures = []reflect.Type{
	reflect.TypeFor[plan.Spread](),
	reflect.TypeFor[plan.Domain](),
	reflect.TypeFor[plan.Feed](),
}

// isGiven reports whether the value at a path is the user's own, or comes from the user's survey.
func (d *draft) isGiven(path string) bool {
	return d.isWritten(path) || d.Migration.Survey != "" && slices.Contains(surveyedFigures, path)
}

// isWritten reports whether the user wrote the value at a path. In a built-in scenario, only a flag can have done so.
func (d *draft) isWritten(path string) bool {
	if d.result.path == "" {
		return strings.HasPrefix(d.Origin(path), "--")
	}
	return d.Has(path)
}

// partsOf yields the fields of a struct by their keys, or the items of a list by their indexes.
func partsOf(value reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for i := 0; value.Kind() == reflect.Slice && i < value.Len(); i++ {
			if !yield(strconv.Itoa(i), value.Index(i)) {
				return
			}
		}

		for i := 0; value.Kind() == reflect.Struct && i < value.NumField(); i++ {
			key, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("yaml"), ",")
			// Nothing is assumed in place of a survey or of samples.
			isLeftOut := (key == "survey" || key == "samples") && value.Field(i).IsZero()
			if key != "-" && key != "" && !isLeftOut && !yield(key, value.Field(i)) {
				return
			}
		}
	}
}
