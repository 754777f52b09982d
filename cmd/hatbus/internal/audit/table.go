package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// table is a plain table of runs. Its dates can be read only once the calendar is known.
type table struct {
	*audit
	content []byte
}

func (a *audit) readTable(text *delimited.Text) (record, error) {
	if a.DAG != "" || a.Loads.Covers != ByRecord {
		return nil, fmt.Errorf("--dag and --covers are for Airflow's runs, and %s is a plain table: "+
			"leave them out, and keep only one job's runs in the table", a.Name)
	}

	content, err := io.ReadAll(text)
	return &table{audit: a, content: content}, err
}

func (*table) zone() string { return "" }

func (t *table) place(in *calendar.Calendar) ([]run, string, error) {
	text, err := delimited.Open(bytes.NewReader(t.content), t.Name)
	if err != nil {
		return nil, "", err
	}

	options := history.Options{
		Zone:        in.Zone(),
		ListingZone: cmp.Or(t.RunsZone, in.Zone()),
		DateOrder:   t.History().DateOrder,
		Every:       in.Every(),
	}
	read, err := history.ReadRuns(text, options)
	if err != nil {
		return nil, "", err
	}

	t.notef("%s, read as a table: %s", t.Name, words.Count(len(read.Lines), "run"))
	if read.LocalTimes > 0 {
		t.notef("%s with no offset read in %s: if the clock was in another zone, give --runs-timezone",
			words.Count(read.LocalTimes, "start"), options.ListingZone)
	}

	runs := make([]run, len(read.Lines))
	for i := range read.Lines {
		if runs[i], err = t.runOf(in, &read.Lines[i]); err != nil {
			return nil, "", err
		}
	}

	noun := in.Every().Noun()
	return runs, "Each run is taken to be for " + t.Loads.describe("the "+noun+" that its line names", noun) + ".", nil
}

func (t *table) runOf(in *calendar.Calendar, line *history.Run) (run, error) {
	named := calendar.LengthOf(line.Grain)
	if line.Grain > dates.Clock && named.Usual() > in.Every().Usual() {
		return run{}, fmt.Errorf("%s: line %d: the period is a %s, and the arrivals are by the %s: give --every %[3]s",
			t.Name, line.Line, named, in.Every().Noun())
	}

	r := run{
		name:      fmt.Sprint("line ", line.Line),
		execution: execution{startedAt: line.StartedAt, finishedAt: line.FinishedAt, state: line.State},
	}
	if in.Holds(line.Period) || t.Loads.Lag != 0 {
		r.periods = t.Loads.withLookback([]int{t.Loads.holding(in, line.Period)})
	}
	return r, nil
}

func (*table) mend(*calendar.Calendar, []Loss) []string { return []string{} }
