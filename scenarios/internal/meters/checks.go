package meters

import (
	"math"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/sink"
)

// Audit is how the pipeline's outcome differs from the source's final rows.
type Audit struct {
	// Missing, Wrong and Extra are as in sink.Rows.
	Missing int
	Wrong   int
	Extra   int
	// Presentation is each region's mean consumption, and Deviation is how far that is from the true one.
	Presentation map[string]float64
	Deviation    map[string]float64
	Checks       []sink.Check
}

// The limits of the two checks that allow some difference. Both are shares of the true figure.
const (
	rowCountLimit     = 0.05
	distributionLimit = 0.25
)

// Judge compares the target and its summary with the truth, each by period.
func Judge(target, truth []Rows, summary []Cells) Audit {
	held := profileOf(target)
	wanted := profileOf(truth)
	trueSummary := summarizeAll(truth)

	var audit Audit
	audit.Missing, audit.Wrong = compareKeys(target, truth)
	audit.Extra = held.rows - (wanted.rows - audit.Missing)
	audit.Presentation = Present(summary)
	audit.Deviation = deviation(audit.Presentation, Present(trueSummary))

	rowCountError := math.Abs(float64(held.rows-wanted.rows)) / float64(max(wanted.rows, 1))
	worstCellError, written := compareSummaries(summary, trueSummary)
	audit.Checks = []sink.Check{
		{Name: "schema", Stage: 1, Value: float64(held.blank)},
		{Name: "type", Stage: 1, Value: float64(held.garbled)},
		{Name: "row_count", Stage: 1, Value: rowCountError, Limit: rowCountLimit},
		{Name: "unique", Stage: 2, Value: float64(held.repeated)},
		{Name: "regions", Stage: 2, Value: float64(wrongRegions(held, wanted))},
		{Name: "distribution", Stage: 4, Value: worstCellError, Limit: distributionLimit, Written: written},
	}

	for i := range audit.Checks {
		check := &audit.Checks[i]
		check.Value = round(check.Value, 4)
		check.Passed = check.Value <= check.Limit
	}
	return audit
}

// profile counts the rows of a table, and the bad ones among them.
type profile struct {
	rows      int
	blank     int
	garbled   int
	repeated  int
	hasRegion [len(regionNames)]bool
}

func profileOf(table []Rows) profile {
	var p profile
	for _, rows := range table {
		p.rows += len(rows)
		for i, row := range rows {
			p.blank += count(row.Value.Is(Blank))
			p.garbled += count(row.Value.Is(Garbled))
			p.repeated += count(i > 0 && rows[i-1].Key == row.Key)
			p.hasRegion[row.Value.Region()] = true
		}
	}
	return p
}

// wrongRegions counts the true regions that the target lacks, and one more if it has a region that does not exist.
func wrongRegions(held, wanted profile) int {
	wrong := count(held.hasRegion[Stray])
	for region := range knownRegions {
		wrong += count(wanted.hasRegion[region] && !held.hasRegion[region])
	}
	return wrong
}

// compareKeys counts the true keys that the target lacks, and those whose first row there has another value.
func compareKeys(target, truth []Rows) (missing, wrong int) {
	for period, rows := range truth {
		for _, row := range rows {
			at, found := keyed.Find(target[period], row.Key)
			missing += count(!found)
			wrong += count(found && target[period][at] != row)
		}
	}
	return missing, wrong
}

// summarizeAll takes each period's rows through all the stages.
func summarizeAll(table []Rows) []Cells {
	summary := make([]Cells, len(table))

	var earlier Rows
	for period, rows := range table {
		clean := Clean(rows).Rows
		summary[period] = Summarize(Consume(clean, earlier, nil).Rows).Cells
		earlier = clean
	}
	return summary
}

// compareSummaries returns the largest relative error of a cell that exists, and how many rows those cells sum.
func compareSummaries(summary, truth []Cells) (worst float64, rows int) {
	for period := range truth {
		for region, cell := range summary[period] {
			if cell.Rows == 0 {
				continue
			}

			right := float64(truth[period][region].Sum)
			worst = max(worst, math.Abs(float64(cell.Sum)-right)/max(math.Abs(right), 1))
			rows += int(cell.Rows)
		}
	}
	return worst, rows
}

// deviation returns the error of each region that either presentation has.
func deviation(shown, right map[string]float64) map[string]float64 {
	errors := map[string]float64{}
	for _, name := range regionNames {
		_, isShown := shown[name]
		_, exists := right[name]
		if isShown || exists {
			errors[name] = round(shown[name]-right[name], 2)
		}
	}
	return errors
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// round rounds as the decimal that is printed does, and gives no negative zero.
func round(value float64, decimals int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', decimals, 64), 64)
	if rounded == 0 {
		return 0
	}
	return rounded
}
