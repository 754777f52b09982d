package meters

// This file plays the source database: it turns each period's true readings into transactions, with their accidents.

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// lateCommitGap is how long before the other rows of its period a late commit is stamped,
// and how long after them it commits.
const lateCommitGap = 5 * calendar.Minute

// commit is a transaction at the source.
type commit struct {
	Transaction
	at     calendar.Time
	period int
	// declared is how many chunks its period has.
	declared int32
	// after is the period's rows once the transaction is in.
	after Rows
}

// drawCommits returns all transactions in the order in which they commit.
func drawCommits(p *plan.Plan, memory *Memory) []commit {
	settings := p.Sources[0].Meters
	seed := uint32(p.Seed)
	periods := p.Calendar.Len()

	// Most periods have one or two.
	commits := memory.commits.Make(2 * periods)[:0]
	timing := random.NewWord(seed + 11)

	for period, rows := range Generate(seed, settings.Subscribers, periods, memory.readings) {
		isLate := timing.Float() < settings.Late
		isSplit := timing.Float() < settings.Split

		own := periodWriter{settings: settings, calendar: p.Calendar, period: period, commits: commits[len(commits):]}
		own.insert(rows, isLate, isSplit)
		own.amend()
		commits = append(commits, own.commits...)
	}

	numberRows(commits)
	slices.SortStableFunc(commits, func(a, b commit) int { return cmp.Compare(a.at, b.at) })
	for i := range commits {
		commits[i].Position = int64(i + 1)
	}
	return commits
}

// numberRows gives out the sequence numbers, which a database does when it stamps a row and not when that commits.
func numberRows(commits []commit) {
	byStamp := make([]*commit, len(commits))
	for i := range commits {
		byStamp[i] = &commits[i]
	}
	slices.SortStableFunc(byStamp, func(a, b *commit) int { return cmp.Compare(a.Stamp, b.Stamp) })

	next := int64(1)
	for _, c := range byStamp {
		c.Sequence = next
		next += int64(len(c.Rows))
	}
}

// periodWriter builds the commits of one period.
type periodWriter struct {
	settings *plan.Meters
	calendar *calendar.Calendar
	period   int
	commits  []commit
}

// add notes a transaction that commits at committedAt, and had stamped its rows by stampedBy.
func (w *periodWriter) add(op Op, rows Rows, stampedBy, committedAt calendar.Time) {
	if len(rows) == 0 {
		return
	}

	transaction := Transaction{
		Op:     op,
		Period: w.settings.Labels[w.period],
		Rows:   rows,
		Stamp:  stampedBy - calendar.Time(len(rows)),
	}
	w.commits = append(w.commits, commit{Transaction: transaction, at: committedAt, period: w.period})
}

// insert adds the period's chunks. They come at due times: the period's own, or later ones if it is late or split.
func (w *periodWriter) insert(rows Rows, isLate, isSplit bool) {
	rows = w.spoil(rows)
	rows, lateRows, lateCommit := w.holdBack(rows)

	step := w.period
	if isLate {
		step++
	}
	if isSplit {
		half := len(rows) / 2
		w.add(Insert, rows[:half], w.calendar.Due(step), w.calendar.Due(step))
		rows = rows[half:]
		step++
	}

	due := w.calendar.Due(step)
	nextDue := w.calendar.Due(step + 1)
	w.add(Insert, rows, due, due)
	w.add(Insert, lateCommit, due.Add(-lateCommitGap), due.Add(lateCommitGap))
	w.add(Insert, lateRows, nextDue, nextDue)

	for i := range w.commits {
		w.commits[i].declared = int32(len(w.commits))
	}
}

// spoil returns the period's rows without the subscribers who have left, and with its bad values.
func (w *periodWriter) spoil(rows Rows) Rows {
	for _, accident := range w.settings.Accidents {
		switch {
		case accident.Kind == plan.Leave && w.period >= accident.Index:
			rows = without(rows, affected(rows, accident))
		case w.period != accident.Index:
		case accident.Kind == plan.Blank, accident.Kind == plan.Garbled, accident.Kind == plan.Stray:
			spoilValues(affected(rows, accident), accident.Kind)
		}
	}
	return rows
}

// holdBack takes out the rows that come a step late, and those that commit late.
func (w *periodWriter) holdBack(rows Rows) (onTime, late, lateCommit Rows) {
	for _, accident := range w.settings.Accidents {
		if w.period != accident.Index {
			continue
		}

		held := affected(rows, accident)
		switch accident.Kind {
		case plan.Late:
			rows = without(rows, held)
			late = with(late, held)
		case plan.LateCommit:
			rows = without(rows, held)
			lateCommit = with(lateCommit, held)
		}
	}
	return rows, late, lateCommit
}

// amend adds the corrections and deletions, in the order of their periods.
func (w *periodWriter) amend() {
	for _, accident := range w.settings.Accidents {
		if accident.Kind != plan.Correction && accident.Kind != plan.Deletion {
			continue
		}

		at := w.calendar.Due(accident.Index)
		rows := affected(w.rowsBefore(at), accident)
		if accident.Kind == plan.Deletion {
			w.add(Delete, rows, at, at)
			continue
		}

		// A correction brings the true rows, so all that was committed before it must have been wrong.
		for i := range w.commits {
			if c := &w.commits[i]; c.at < at {
				c.Rows = slices.Clone(c.Rows)
				spoilValues(affected(c.Rows, accident), accident.Kind)
			}
		}
		w.add(Update, rows, at, at)
	}
}

// rowsBefore returns the period's rows at an instant, without the inserts of that instant.
func (w *periodWriter) rowsBefore(at calendar.Time) Rows {
	var rows Rows
	for i := range w.commits {
		if c := &w.commits[i]; c.at < at || c.at == at && c.Op != Insert {
			rows = keyed.Apply(rows, c.Batch(w.period).Keyed())
		}
	}
	return rows
}

// affected returns the part of rows that an accident happens to.
func affected(rows Rows, accident plan.Accident) Rows {
	first, _ := keyed.Find(rows, Subscriber(accident.First))
	end, _ := keyed.Find(rows, Subscriber(accident.Last+1))
	return rows[first:end]
}

func with(rows, more Rows) Rows {
	return keyed.Apply(rows, Batch{Rows: more}.Keyed())
}

func without(rows, less Rows) Rows {
	return keyed.Apply(rows, Batch{Rows: less, Delete: true}.Keyed())
}

// spoilValues changes rows in place, so nothing may share them yet.
func spoilValues(rows Rows, how plan.AccidentKind) {
	for i := range rows {
		value := &rows[i].Value
		switch how {
		case plan.Blank:
			*value |= Blank
		case plan.Garbled:
			*value |= Garbled
		case plan.Stray:
			*value = value.In(Stray)
		case plan.Correction:
			*value = value.In(value.Region().Next())
		}
	}
}
