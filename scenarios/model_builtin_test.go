package scenarios_test

// The model's six trigger scenarios and three ingestion scenarios.

import (
	"fmt"
	"maps"
	"time"
)

// modelStep is the instant at which a period is due: its end.
func modelStep(step int) time.Time {
	return time.Date(2026, time.Month(2+step), 1, 0, 0, 0, 0, time.UTC)
}

func modelLabel(period int) string { return fmt.Sprintf("2026-%02d", period+1) }

// modelRun simulates one of the nine reference scenarios.
func modelRun(name string, seed int64) (map[string]int64, modelFigures) {
	if name == "tam" || name == "artimli" || name == "degisiklik" {
		return modelIngestion(name, seed)
	}
	return modelTriggers(name, seed)
}

// modelTriggers simulates a scenario in which a month's load may start late, or come in two chunks.
func modelTriggers(name string, seed int64) (map[string]int64, modelFigures) {
	truth := modelRows(seed, modelSubscribers)
	target := modelTable{}
	moved := 0
	periods := make([]modelPeriod, modelPeriods)
	draw := modelGenerator(seed + 11)

	for p := range periods {
		// In two of the scenarios, four subscribers leave in September.
		rows := modelSubscribers
		if (name == "bildirilen_parca" || name == "sabit_esik") && p >= 8 {
			rows -= 4
		}
		for i := rows; i < modelSubscribers; i++ {
			delete(truth, modelKey{subscriber: i, period: p})
		}

		isLate := draw() < 0.25
		isSplit := draw() < 0.35

		first := p
		if isLate {
			first++
		}
		arrivals := []int{first}
		// landed is how many of the period's rows are there at a step.
		landed := map[int]int{first: rows, first + 1: rows}
		if isSplit {
			arrivals = append(arrivals, first+1)
			landed[first] = rows / 2
		}
		for _, step := range arrivals {
			version := modelVersion{at: modelStep(step), chunk: fmt.Sprint(step)}
			periods[p].versions = append(periods[p].versions, version)
		}

		for _, step := range modelFires(name, p, arrivals, rows) {
			periods[p].runs = append(periods[p].runs, modelStep(step))
			moved += landed[step]
			for i := range landed[step] {
				key := modelKey{subscriber: i, period: p}
				target[key] = truth[key]
			}
		}
		periods[p].reads = periods[p].runs
	}

	return modelTally(periods, modelStep), modelJudge(target, truth, moved)
}

// modelFires returns the steps at which a period runs, given those at which its chunks arrive.
func modelFires(name string, period int, arrivals []int, rows int) []int {
	switch {
	case name == "zaman":
		return []int{period}
	case name == "zaman_pencere":
		return []int{period, period + 1}
	case name == "olay":
		return arrivals
	case name == "sabit_esik" && rows < 200:
		return nil
	}
	return arrivals[len(arrivals)-1:]
}

// modelSource is what the source of the ingestion scenarios shows at a step.
func modelSource(truth modelTable, step int) modelTable {
	shown := modelTable{}
	for key, row := range truth {
		// The July rows of 40 subscribers come a month late.
		isLate := key.period == 6 && step == 6 && key.subscriber < 40
		if key.period > step || isLate {
			continue
		}

		// Twelve subscribers have the wrong region until the correction in October.
		if step < 9 && 100 <= key.subscriber && key.subscriber < 112 {
			row = row.inNextRegion()
		}
		shown[key] = row
	}
	return shown
}

// modelIngestion simulates a scenario that runs each month on time, and takes rows by one of three methods.
func modelIngestion(name string, seed int64) (map[string]int64, modelFigures) {
	periods := make([]modelPeriod, modelPeriods)
	for p := range periods {
		versions := []modelVersion{{at: modelStep(p), chunk: "load"}}
		if p == 6 {
			versions = append(versions, modelVersion{at: modelStep(7), chunk: "late rows"})
		}
		if p < 9 {
			// The correction is a second version of each earlier load.
			versions = append(versions, modelVersion{at: modelStep(9), chunk: "load"})
		}
		periods[p] = modelPeriod{versions: versions, runs: []time.Time{modelStep(p)}}
	}

	truth := modelRows(seed, modelSubscribers)
	target := modelTable{}
	moved := 0
	var before modelTable
	for step := range modelPeriods {
		shown := modelSource(truth, step)
		taken := maps.Clone(shown)
		maps.DeleteFunc(taken, func(key modelKey, row modelRow) bool {
			isOld := key.period < step
			isUnchanged := before[key] == row
			return name == "artimli" && isOld || name == "degisiklik" && isUnchanged
		})

		maps.Copy(target, taken)
		moved += len(taken)
		before = shown

		for p := 0; p <= step; p++ {
			if name != "artimli" || p == step {
				periods[p].reads = append(periods[p].reads, modelStep(step))
			}
		}
	}

	return modelTally(periods, modelStep), modelJudge(target, truth, moved)
}
