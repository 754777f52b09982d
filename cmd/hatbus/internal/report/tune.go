package report

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/sink"
)

// maxFront is how much of the front a table shows.
const maxFront = 20

// TuneJSON writes the recommendation and the whole front.
func TuneJSON(to io.Writer, r *tune.Result) error {
	type candidate struct {
		Triggers json.RawMessage `json:"triggers"`
		Train    sink.Tally      `json:"train"`
		Holdout  sink.Tally      `json:"holdout"`
	}
	all := make([]candidate, 1+len(r.Front))
	for i, c := range append([]*tune.Candidate{r.Recommended}, r.Front...) {
		triggers, err := yaml.MarshalWithOptions(c.Triggers, yaml.JSON())
		if err != nil {
			return err
		}
		all[i] = candidate{triggers, c.Train, c.Holdout}
	}
	return JSON(to, struct {
		Recommended candidate      `json:"recommended"`
		Sentence    string         `json:"in_words"`
		Settings    []tune.Setting `json:"settings"`
		Train       string         `json:"fitted_on"`
		Holdout     string         `json:"held_out"`
		Warnings    []string       `json:"warnings"`
		Tried       int            `json:"tried"`
		Front       []candidate    `json:"front"`
	}{all[0], r.Sentence, r.Settings, r.Train, r.Holdout, append([]string{}, slices.Concat(r.Whole.Warnings, r.Warnings, r.Notes)...), r.Tried, all[1:]})
}

// Tune shows the recommendation, the doubts about it, and the front.
func Tune(to io.Writer, r *tune.Result) error {
	p := newPage(to)
	p.line(good, "%s", r.Sentence)
	p.WriteString("  " + p.paint(strong, "--trigger "+words.Shell(r.Recommended.Flag)) + "\n")
	p.blank()
	type part struct {
		name  string
		tally *sink.Tally
	}
	parts := []part{{"fitted on " + r.Train, &r.Recommended.Train}, {"held out: " + r.Holdout, &r.Recommended.Holdout}}
	p.table(append([]column{columnOf("", false, parts, func(p part) cell { return cell{text: p.name} })},
		objectiveColumns(parts, func(p part) *sink.Tally { return p.tally })...))
	for _, note := range r.Notes {
		p.line(faint, "%s", note)
	}
	for _, warning := range r.Warnings {
		p.blank()
		p.line(wary, "warning: %s", warning)
	}

	p.blank()
	p.line(strong, "What to look for")
	for _, setting := range r.Settings {
		p.line(plain, "  %s: %s", setting.Tool, setting.Look)
	}

	shown := r.Front[:min(len(r.Front), max(maxFront, slices.Index(r.Front, r.Recommended)+1))]
	p.blank()
	p.line(strong, "The front: %s of %s that no other beats on every count, as fitted", words.Number(len(r.Front)), words.Count(r.Tried, "candidate"))
	p.table(frontColumns(r, shown))
	if slices.ContainsFunc(shown, func(c *tune.Candidate) bool { return c.Train.Missing+c.Holdout.Missing > 0 }) {
		p.line(faint, missingDelayNote)
	}
	if len(shown) < len(r.Front) {
		p.line(faint, "The other %s miss more or cost more; --format json lists them all.", words.Number(len(r.Front)-len(shown)))
	}
	return p.flush()
}

func frontColumns(r *tune.Result, shown []*tune.Candidate) []column {
	return slices.Concat(
		objectiveColumns(shown, func(c *tune.Candidate) *sink.Tally { return &c.Train }),
		[]column{
			columnOf("held-out missing", true, shown, func(c *tune.Candidate) cell { return figure("missing", c.Holdout.Missing) }),
			columnOf("trigger", false, shown, func(c *tune.Candidate) cell {
				if c == r.Recommended {
					return cell{c.Flag + "  ← recommended", good}
				}
				return cell{text: c.Flag}
			}),
		})
}

// objectiveColumns shows the five counts that candidates are judged by.
func objectiveColumns[T any](items []T, tally func(T) *sink.Tally) []column {
	count := func(name string, value func(*sink.Tally) int64) column {
		return columnOf(name, true, items, func(item T) cell { return figure(name, value(tally(item))) })
	}
	return []column{
		count("missing", func(t *sink.Tally) int64 { return t.Missing }), count("stale", func(t *sink.Tally) int64 { return t.Stale }),
		count("runs", func(t *sink.Tally) int64 { return t.Runs }), count("looks", func(t *sink.Tally) int64 { return t.Looks }),
		columnOf("mean delay ", true, items, func(item T) cell { return delayCell(tally(item), tally(item).DelaySeconds) }),
	}
}
