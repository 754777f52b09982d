package report

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// maxFront is how much of the front a table shows.
const maxFront = 20

// candidateJSON has the sums over a part's seeds, and beside them the counts for one history.
type candidateJSON struct {
	Triggers    json.RawMessage    `json:"triggers"`
	Train       sink.Tally         `json:"train"`
	Holdout     sink.Tally         `json:"holdout"`
	TrainMean   map[string]float64 `json:"train_mean"`
	HoldoutMean map[string]float64 `json:"holdout_mean"`
	// Only the recommendation has these.
	TrainDelay   *delayJSON `json:"train_delay_seconds,omitempty"`
	HoldoutDelay *delayJSON `json:"holdout_delay_seconds,omitempty"`
}

// delayJSON describes the delay of one whole period.
type delayJSON struct {
	Mean int64 `json:"mean"`
	P50  int64 `json:"p50"`
	P95  int64 `json:"p95"`
}

func newCandidateJSON(r *tune.Result, c *tune.Candidate) (candidateJSON, error) {
	means := func(t *sink.Tally, seeds int) map[string]float64 {
		byName := map[string]float64{}
		for _, count := range t.List() {
			byName[count.Name] = float64(count.Value) / float64(seeds)
		}
		return byName
	}

	triggers, err := yaml.MarshalWithOptions(c.Triggers, yaml.JSON())
	return candidateJSON{
		Triggers: triggers, Train: c.Train, Holdout: c.Holdout,
		TrainMean: means(&c.Train, r.TrainSeeds), HoldoutMean: means(&c.Holdout, r.HoldoutSeeds),
	}, err
}

func newDelayJSON(t *sink.Tally, delay tune.Delay) *delayJSON {
	return &delayJSON{
		Mean: t.DelaySeconds / max(t.Whole(), 1),
		P50:  int64(delay.Median / calendar.Second),
		P95:  int64(delay.P95 / calendar.Second),
	}
}

// TuneJSON writes the recommendation and the whole front.
func TuneJSON(to io.Writer, r *tune.Result) error {
	recommended, err := newCandidateJSON(r, r.Recommended)
	if err != nil {
		return err
	}
	recommended.TrainDelay = newDelayJSON(&r.Recommended.Train, r.TrainDelay)
	recommended.HoldoutDelay = newDelayJSON(&r.Recommended.Holdout, r.HoldoutDelay)

	front := make([]candidateJSON, len(r.Front))
	for i, c := range r.Front {
		if front[i], err = newCandidateJSON(r, c); err != nil {
			return err
		}
	}

	return JSON(to, struct {
		Recommended  candidateJSON   `json:"recommended"`
		Sentence     string          `json:"in_words"`
		Settings     []tune.Setting  `json:"settings"`
		Train        string          `json:"fitted_on"`
		Holdout      string          `json:"held_out"`
		TrainSeeds   int             `json:"train_seeds"`
		HoldoutSeeds int             `json:"holdout_seeds"`
		Warnings     []string        `json:"warnings"`
		Tried        int             `json:"tried"`
		Front        []candidateJSON `json:"front"`
	}{
		Recommended: recommended, Sentence: r.Sentence, Settings: r.Settings,
		Train: r.Train, Holdout: r.Holdout, TrainSeeds: r.TrainSeeds, HoldoutSeeds: r.HoldoutSeeds,
		Warnings: append([]string{}, slices.Concat(r.Whole.Warnings, r.Warnings, r.Notes)...),
		Tried:    r.Tried, Front: front,
	})
}

// tunedPart is how a candidate did on the fitted or on the held-out part.
type tunedPart struct {
	// tally is the sum over so many seeds.
	tally *sink.Tally
	seeds int
	// The rest is given for the recommendation.
	title, periods string
	delay          tune.Delay
}

// recommendedParts returns the fitted part and the held-out one.
func recommendedParts(r *tune.Result) []tunedPart {
	return []tunedPart{
		{title: "fitted", periods: r.Train, tally: &r.Recommended.Train, seeds: r.TrainSeeds, delay: r.TrainDelay},
		{title: "held out", periods: r.Holdout, tally: &r.Recommended.Holdout, seeds: r.HoldoutSeeds, delay: r.HoldoutDelay},
	}
}

// Tune shows the recommendation, the doubts about it, and the front.
func Tune(to io.Writer, r *tune.Result) error {
	p := newPage(to)
	p.line(good, "%s", r.Sentence)
	p.WriteString("  " + p.paint(strong, "--trigger "+words.Shell(r.Recommended.Flag)) + "\n")
	p.blank()

	parts := recommendedParts(r)
	titles := columnOf("", false, parts, func(part tunedPart) cell { return cell{text: part.title} })
	p.table(append([]column{titles}, recommendedColumns(parts)...))
	p.line(faint, "Fitted on %s. Held out: %s.", r.Train, r.Holdout)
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

// recommendedColumns adds to the counts the delays that a few late periods cannot move.
func recommendedColumns(parts []tunedPart) []column {
	delay := func(heading string, value func(tune.Delay) calendar.Span) column {
		return columnOf(heading, true, parts, func(part tunedPart) cell {
			text := value(part.delay).Rough().String()
			if part.tally.Missing > 0 {
				return cell{text: text + "*", tone: bad}
			}
			return cell{text: text + " "}
		})
	}

	var columns []column
	if slices.ContainsFunc(parts, func(part tunedPart) bool { return part.tally.Absent > 0 }) {
		columns = append(columns, countColumn("absent", parts, func(t *sink.Tally) int64 { return t.Absent }))
	}
	return slices.Concat(columns, objectiveColumns(parts), []column{
		delay("median delay ", func(d tune.Delay) calendar.Span { return d.Median }),
		delay("p95 delay ", func(d tune.Delay) calendar.Span { return d.P95 }),
	})
}

// frontColumns ends with the column of the triggers.
func frontColumns(r *tune.Result, shown []*tune.Candidate) []column {
	fitted := make([]tunedPart, len(shown))
	for i, c := range shown {
		fitted[i] = tunedPart{tally: &c.Train, seeds: r.TrainSeeds}
	}

	return append(objectiveColumns(fitted),
		columnOf("held-out missing", true, shown, func(c *tune.Candidate) cell {
			return perSeedCell("missing", c.Holdout.Missing, r.HoldoutSeeds)
		}),
		columnOf("trigger", false, shown, func(c *tune.Candidate) cell {
			if c == r.Recommended {
				return cell{text: c.Flag + "  ← recommended", tone: good}
			}
			return cell{text: c.Flag}
		}))
}

// objectiveColumns shows the counts that candidates are judged by, and their partial runs.
func objectiveColumns(parts []tunedPart) []column {
	columns := []column{countColumn("missing", parts, func(t *sink.Tally) int64 { return t.Missing })}
	if slices.ContainsFunc(parts, func(part tunedPart) bool { return part.tally.Unfinished > 0 }) {
		columns = append(columns, countColumn("unfinished", parts, func(t *sink.Tally) int64 { return t.Unfinished }))
	}

	return append(columns,
		countColumn("stale", parts, func(t *sink.Tally) int64 { return t.Stale }),
		countColumn("runs", parts, func(t *sink.Tally) int64 { return t.Runs }),
		countColumn("partial", parts, func(t *sink.Tally) int64 { return t.Partial }),
		countColumn("looks", parts, func(t *sink.Tally) int64 { return t.Looks }),
		columnOf("mean delay ", true, parts, func(part tunedPart) cell { return delayCell(part.tally, part.tally.DelaySeconds) }))
}

func countColumn(name string, parts []tunedPart, value func(*sink.Tally) int64) column {
	return columnOf(name, true, parts, func(part tunedPart) cell { return perSeedCell(name, value(part.tally), part.seeds) })
}

// perSeedCell shows a sum over seeds as the count for one history.
func perSeedCell(name string, sum int64, seeds int) cell {
	return cell{text: tune.PerSeed(sum, seeds), tone: figure(name, sum).tone}
}
