package meters

import (
	"math"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

// Check is one measure of the target against the source's final rows.
type Check struct {
	Name   string  `json:"name"`
	Stage  int     `json:"stage"`
	Value  float64 `json:"value"`
	Limit  float64 `json:"limit"`
	Passed bool    `json:"passed"`
	// Written is how many consumption rows exist by the time the check can run.
	Written int `json:"written"`
}

// Audit is how the pipeline's outcome differs from the source's final rows.
type Audit struct {
	Missing, Wrong, Extra   int
	Presentation, Deviation map[string]float64
	Checks                  []Check
}

// Judge compares the target and its summary with the truth, each by period.
func Judge(target, truth []Rows, summary []Cells) Audit {
	var (
		audit                                        Audit
		rows, trueRows, blank, garbled, repeated     int
		regions, trueRegions                         [len(regionNames)]bool
		earlier                                      Rows
		written, strayOrMissingRegions, distribution = 0, 0, 0.0
	)
	trueSummary := make([]Cells, len(truth))
	for period, want := range truth {
		got := target[period]
		rows, trueRows = rows+len(got), trueRows+len(want)
		for i, row := range got {
			blank += count(row.Value.Is(Blank))
			garbled += count(row.Value.Is(Garbled))
			repeated += count(i > 0 && got[i-1].Key == row.Key)
			regions[row.Value.Region()] = true
		}
		for _, row := range want {
			at, found := keyed.Find(got, row.Key)
			audit.Missing += count(!found)
			audit.Wrong += count(found && got[at] != row)
			trueRegions[row.Value.Region()] = true
		}
		clean := Clean(want).Rows
		trueSummary[period], earlier = Summarize(Consume(clean, earlier, nil).Rows).Cells, clean
		for region, cell := range summary[period] {
			if right := float64(trueSummary[period][region].Sum); cell.Rows > 0 {
				distribution = max(distribution, math.Abs(float64(cell.Sum)-right)/max(math.Abs(right), 1))
				written += int(cell.Rows)
			}
		}
	}
	audit.Extra = rows - (trueRows - audit.Missing)
	for region := range knownRegions {
		strayOrMissingRegions += count(trueRegions[region] && !regions[region])
	}
	strayOrMissingRegions += count(regions[Stray])

	audit.Presentation, audit.Deviation = Present(summary), map[string]float64{}
	right := Present(trueSummary)
	for _, name := range regionNames {
		_, shown := audit.Presentation[name]
		if _, exists := right[name]; shown || exists {
			audit.Deviation[name] = round(audit.Presentation[name]-right[name], 2)
		}
	}
	audit.Checks = []Check{
		check("schema", 1, float64(blank), 0, 0),
		check("type", 1, float64(garbled), 0, 0),
		check("row_count", 1, math.Abs(float64(rows-trueRows))/float64(max(trueRows, 1)), 0.05, 0),
		check("unique", 2, float64(repeated), 0, 0),
		check("regions", 2, float64(strayOrMissingRegions), 0, 0),
		check("distribution", 4, distribution, 0.25, written),
	}
	return audit
}

func check(name string, stage int, value, limit float64, written int) Check {
	value = round(value, 4)
	return Check{name, stage, value, limit, value <= limit, written}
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
