package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/migration"
	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/scenarios/internal/note"
)

// finding collects what speaks against a promise: the first of each kind, and how many there were.
type finding struct {
	kinds, firsts []string
	counts        []int
}

func (f *finding) add(kind, format string, args ...any) {
	at := slices.Index(f.kinds, kind)
	if at < 0 {
		at, f.kinds, f.firsts, f.counts = len(f.kinds), append(f.kinds, kind), append(f.firsts, fmt.Sprintf(format, args...)), append(f.counts, 0)
	}
	f.counts[at]++
}

// judge gives the faults as the evidence or, if there are none, what has held.
func (f *finding) judge(id, promise, format string, args ...any) migration.Requirement {
	if f.kinds == nil {
		return migration.Requirement{ID: id, Promise: promise, Passed: true, Evidence: fmt.Sprintf(format, args...)}
	}
	faults := slices.Clone(f.firsts)
	for i, count := range f.counts {
		if count > 1 {
			faults[i] += fmt.Sprintf(" (and %s more)", words.Number(count-1))
		}
	}
	return migration.Requirement{ID: id, Promise: promise, Evidence: strings.Join(faults, "; ")}
}

// Verdict is for when the simulation has ended.
func (a *Audit) Verdict() (*migration.Verdict, *migration.Course) {
	v := &migration.Verdict{Months: len(a.months)}
	v.Requirements = []migration.Requirement{a.moved(v), a.mornings(v), a.proven(), a.costs(), a.names(), a.layers.quality(), a.layers.privacy()}
	for i := range a.course.Waves {
		for _, m := range a.months {
			state := migration.InLegacy
			switch {
			case m.isNew[i]:
				state = migration.InNew
			case m.differed[i] != calendar.Never:
				state = migration.Differed
			case m.compared[i] != calendar.Never:
				state = migration.Clean
			}
			a.course.Waves[i].Months = append(a.course.Waves[i].Months, state)
		}
	}
	return v, &a.course
}

// switchedIn returns the first month in which the new platform published a wave, or -1.
func (a *Audit) switchedIn(wave int) int {
	at := slices.IndexFunc(a.nights, func(n night) bool { return n.published[owner{wave, true}] != 0 })
	if at < 0 {
		return -1
	}
	return a.nights[at].month
}

// owed is the sources' figure for a wave's close. The last batch has no next one to catch up,
// so the new platform does not owe what landed between that batch's start and the close.
func (a *Audit) owed(m *month, wave int) (sum note.Figure, whole bool) {
	whole = true
	for _, p := range m.truth {
		switch at := a.landed[feedNight{p.Source, p.Night}]; {
		case p.Wave != wave:
		case m.isNew[wave] && a.runs != nil && a.runs[len(a.runs)-1] < at && at <= m.closed:
			whole = false
		default:
			sum = sum.Plus(p.Figure)
		}
	}
	return sum, whole
}

func (a *Audit) moved(v *migration.Verdict) migration.Requirement {
	var f finding
	last, but := 0, ""
	for i, wave := range a.course.Waves {
		month := a.switchedIn(i)
		if v.Tables, last = v.Tables+wave.Tables, max(last, month); month >= 0 {
			v.Switched += wave.Tables
		}
		if month < 0 || month >= a.promises.Months {
			f.add("late", "wave %d, of %s, had not moved %s", i+1, words.Count(wave.Tables, "table"), a.overdue(i))
		}
		for index, m := range a.months {
			var entries []note.Entry
			if m.closing != nil {
				entries = slices.DeleteFunc(slices.Clone(m.closing.Entries), func(e note.Entry) bool { return e.Wave != i })
			}
			owed, whole := a.owed(&m, i)
			if !whole {
				but = ", but for what landed after the last batch had begun"
			}
			switch label := a.course.Months[index]; {
			case len(entries) == 0:
				f.add("none", "the close of %s was never published for wave %d", label, i+1)
			case len(entries) > 1:
				f.add("both", "the close of %s was published from both platforms for wave %d", label, i+1)
			case entries[0].Figure != owed:
				f.add("wrong", "the close of %s was published with a wrong figure for wave %d", label, i+1)
			}
		}
	}
	return f.judge("R1", fmt.Sprintf("everything moves within %s, and each close is published once and right", words.Count(a.promises.Months, "month")),
		"%s had moved by month %d; each of %s came from one platform, and equals the sources' figure%s", words.Count(v.Switched, "table"), last+1, words.Count(len(a.months), "close"), but)
}

// overdue says by when a wave had not moved, and why if that is plain.
func (a *Audit) overdue(wave int) string {
	text := "after " + words.Count(min(a.promises.Months, len(a.months)), "month")
	switch {
	case !slices.ContainsFunc(a.months, func(m month) bool { return m.compared[wave] != calendar.Never }):
		return text + ": no night had all its tables fresh on both platforms to compare"
	case len(a.months) < a.promises.Months:
		return text + ", where the calendar ends: give a later calendar.to"
	}
	return text
}

func (a *Audit) mornings(v *migration.Verdict) migration.Requirement {
	var f finding
	owned, spare := 0, calendar.MaxSpan
	for i, n := range a.nights {
		// out is when the old platform and the new had published all that they own.
		out, deadline := map[bool]calendar.Time{}, a.course.Nights[i].Deadline
		for wave, isNew := range a.months[n.month].isNew {
			at, published := n.published[owner{wave, isNew}]
			if !published {
				at = calendar.Never
			}
			out[isNew] = max(out[isNew], at)
		}
		if out[false] > deadline {
			v.MissedOld++
		}
		switch at, owns := out[true]; {
		case at == calendar.Never:
			v.MissedNew++
			f.add("never", "%s was never published", a.calendar.Label(i))
		case at > deadline:
			v.MissedNew++
			f.add("late", "%s came out %s after the deadline", a.calendar.Label(i), at.Sub(deadline).Rough())
		case owns:
			if owned, spare = owned+1, min(spare, deadline.Sub(at)); a.course.Nights[i].StaleTables > 0 {
				v.StaleNew++
			}
		}
	}
	if a.longest >= a.promises.New.Limit {
		f.add("long", "the batch took up to %s", a.longest.Rough())
	}
	promise := fmt.Sprintf("the new batch stays under %s, and what it owns is out by the deadline", a.promises.New.Limit)
	if owned == 0 {
		return f.judge("R2", promise, "the batch took at most %s, and never owned anything", a.longest.Rough())
	}
	return f.judge("R2", promise, "the batch took at most %s; on all %s that it owned, at least %s were to spare", a.longest.Rough(), words.Count(owned, "morning"), spare.Rough())
}

// proven asks for two months, whatever the plan thinks is enough.
func (a *Audit) proven() migration.Requirement {
	var f finding
	switches, spoiled := 0, 0
	for wave := range a.course.Waves {
		month := a.switchedIn(wave)
		if month < 0 {
			continue
		}
		switches++
		run, best, by := 0, 0, a.months[month].opened
		for _, m := range a.months[:month] {
			switch {
			case m.differed[wave] <= by:
				run, best, spoiled = 0, 0, spoiled+1
			case m.compared[wave] <= by && m.closed <= by:
				run++
			default:
				run = 0
			}
			best = max(best, run)
		}
		if best < 2 {
			f.add("unproven", "wave %d switched in %s with %d of 2 clean periods", wave+1, a.course.Months[month], best)
		}
	}
	causes, found := a.course.Causes(), int64(0)
	for _, cause := range reconcile.AllCauses {
		found += *causes.Of(cause)
	}
	return f.judge("R3", "no table switches without two proven periods",
		"each of %s followed two consecutive closed months with no difference; before that, %s had been spoiled; reconciling found %s and %s",
		words.Count(switches, "wave")+" that switched", words.Count(spoiled, "period"), words.Count(found-causes.Late, "differing row"), words.Count(causes.Late, "late one"))
}

func (a *Audit) costs() migration.Requirement {
	var f finding
	prices, total, fullest := &a.promises.Cost, 0.0, 0.0
	for _, d := range a.promises.Domains {
		a.course.Domains = append(a.course.Domains, migration.Domain{Name: d.Name, Budget: d.Budget, Charged: make([]float64, len(a.months))})
	}
	for i, m := range a.months {
		bill, charged := prices.SlotHour*float64(m.slotSeconds)/3600+prices.Terabyte*float64(m.megabytes)/1e6+prices.CopyBack*float64(m.copies), 0.0
		for domain := 0; m.closing != nil && domain < len(m.closing.Chargeback); domain++ {
			d, charge := &a.course.Domains[domain], float64(m.closing.Chargeback[domain])/100
			if d.Charged[i], charged, fullest = charge, charged+charge, max(fullest, charge/d.Budget); charge > d.Budget {
				f.add("over", "%s spent %.0f of a budget of %.0f in %s", d.Name, charge, d.Budget, a.course.Months[i])
			}
		}
		if total += bill; math.Abs(bill-charged) > 0.01 {
			why := map[bool]string{true: ", since the month closed before its work had ended"}[m.early]
			f.add("sum", "the chargeback of %s is %.2f, and the bill %.2f%s", a.course.Months[i], charged, bill, why)
		}
	}
	return f.judge("R4", "every domain stays in budget, and the chargeback adds up to the bill",
		"no domain used more than %.0f%% of a month's budget; the chargebacks add up to the bills, %s in all; the caps refused %s queries", 100*fullest, words.Number(int64(total)), words.Number(a.refused))
}

func (a *Audit) names() migration.Requirement {
	var f finding
	for _, night := range a.failed {
		f.add("gone", "a system read an old table that had been renamed, after the night of %s", a.calendar.Label(night))
	}
	return f.judge("R5", "no consumer reads a name that is gone", "all of %s found their name, while %s retired", words.Count(a.reads, "read"), words.Count(len(a.gone), "old table"))
}
