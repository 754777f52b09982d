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

// modelGenerator returns a generator of numbers from 0 up to 1: a linear congruential one, with a scrambled seed.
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
			drawUse := modelGenerator(seed + 101*int64(i) + 7*int64(p))
			index += 4 + int(46*drawUse())
			table[modelKey{subscriber: i, period: p}] = modelRow{region: region, index: index}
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
		before, ok := table[modelKey{subscriber: key.subscriber, period: key.period - 1}]
		if ok {
			cells[modelCell{region: row.region, period: key.period}] += row.index - before.index
			consumption++
		}
	}
	return cells, consumption
}

// modelPresentation returns the mean of each region's cells.
func modelPresentation(cells map[modelCell]int) map[string]float64 {
	sums := map[string]float64{}
	counts := map[string]float64{}
	for cell, sum := range cells {
		sums[cell.region] += float64(sum)
		counts[cell.region]++
	}

	means := map[string]float64{}
	for region, sum := range sums {
		means[region] = modelRound(sum/counts[region], 2)
	}
	return means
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

// modelJudge compares a target of well-formed rows with the source's final rows.
func modelJudge(target, truth modelTable, moved int) modelFigures {
	cells, consumption := target.summary()
	trueCells, _ := truth.summary()
	figures := modelFigures{
		Moved: moved, Target: len(target), Consumption: consumption,
		Presentation: modelPresentation(cells), Deviation: map[string]float64{},
	}

	for key, row := range truth {
		held, ok := target[key]
		if !ok {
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
	rowCount := math.Abs(float64(len(target)-len(truth))) / float64(max(len(truth), 1))
	figures.Checks = map[string]float64{
		"schema": 0, "type": 0, "unique": 0, "regions": 0,
		"row_count":    modelRound(rowCount, 4),
		"distribution": modelRound(distribution, 4),
	}

	return figures
}
