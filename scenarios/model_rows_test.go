package scenarios_test

// The model_*_test.go files are a second implementation that judges the first.
// It has no bus and no events, and imports nothing of hatbus. This file has the
// water-meter rows and the five stages, applied once to a whole table.

import (
	"math"
	"slices"
	"strconv"
)

const (
	modelSubscribers = 200
	modelPeriods     = 12
)

var modelRegions = []string{"dogu", "bati", "kuzey", "guney", "merkez"}

func modelGenerator(seed int64) (draw func() float64) {
	x := uint32(seed)
	x = (x ^ x>>16) * 2246822507
	x = (x ^ x>>13) * 3266489909
	x ^= x >> 16
	return func() float64 {
		x = x*1664525 + 1013904223
		return float64(x) / (1 << 32)
	}
}

type (
	modelKey struct{ subscriber, period int }
	modelRow struct {
		region string
		index  int
	}
	modelTable map[modelKey]modelRow
	modelCell  struct {
		region string
		period int
	}
)

// modelRows returns the rows of the first so many subscribers, before any accident.
func modelRows(seed int64, subscribers int) modelTable {
	table := modelTable{}
	for i := range subscribers {
		draw := modelGenerator(seed + 37*int64(i))
		region := modelRegions[int(5*draw())]
		draw() // the type, which no stage reads
		index := 10000 + int(60000*draw())
		for p := range modelPeriods {
			index += 4 + int(46*modelGenerator(seed+101*int64(i)+7*int64(p))())
			table[modelKey{i, p}] = modelRow{region, index}
		}
	}
	return table
}

func (row modelRow) inNextRegion() modelRow {
	row.region = modelRegions[(slices.Index(modelRegions, row.region)+1)%len(modelRegions)]
	return row
}

// summary returns the cells of stage 4, and how many consumption rows went into them.
func (table modelTable) summary() (cells map[modelCell]int, consumption int) {
	cells = map[modelCell]int{}
	for key, row := range table {
		if before, ok := table[modelKey{key.subscriber, key.period - 1}]; ok {
			cells[modelCell{row.region, key.period}] += row.index - before.index
			consumption++
		}
	}
	return cells, consumption
}

func modelPresentation(cells map[modelCell]int) map[string]float64 {
	sums, counts := map[string]float64{}, map[string]float64{}
	for cell, sum := range cells {
		sums[cell.region] += float64(sum)
		counts[cell.region]++
	}
	for region := range sums {
		sums[region] = modelRound(sums[region]/counts[region], 2)
	}
	return sums
}

func modelRound(value float64, decimals int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', decimals, 64), 64)
	return rounded
}

// modelFigures is what a result says about rows.
type modelFigures struct {
	Moved, Target, Missing, Wrong, Extra, Consumption int
	Presentation, Deviation, Checks                   map[string]float64
}

// modelJudge holds a target of well-formed rows against the source's final ones.
func modelJudge(target, truth modelTable, moved int) modelFigures {
	cells, consumption := target.summary()
	trueCells, _ := truth.summary()
	figures := modelFigures{
		Moved: moved, Target: len(target), Consumption: consumption,
		Presentation: modelPresentation(cells), Deviation: map[string]float64{},
	}
	for key, row := range truth {
		if held, ok := target[key]; !ok {
			figures.Missing++
		} else if held != row {
			figures.Wrong++
		}
	}
	figures.Extra = len(target) - (len(truth) - figures.Missing)
	for region, mean := range modelPresentation(trueCells) {
		figures.Deviation[region] = modelRound(figures.Presentation[region]-mean, 2)
	}
	distribution := 0.0
	for cell, sum := range cells {
		trueSum := float64(trueCells[cell])
		distribution = max(distribution, math.Abs(float64(sum)-trueSum)/max(math.Abs(trueSum), 1))
	}
	figures.Checks = map[string]float64{
		"schema": 0, "type": 0, "unique": 0, "regions": 0,
		"row_count":    modelRound(math.Abs(float64(len(target)-len(truth)))/float64(max(len(truth), 1)), 4),
		"distribution": modelRound(distribution, 4),
	}
	return figures
}
