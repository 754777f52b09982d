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

func modelTriggers(name string, seed int64) (map[string]int64, modelFigures) {
	truth, target, moved := modelRows(seed, modelSubscribers), modelTable{}, 0
	periods := make([]modelPeriod, modelPeriods)
	draw := modelGenerator(seed + 11)
	for p := range periods {
		rows := modelSubscribers
		if (name == "bildirilen_parca" || name == "sabit_esik") && p >= 8 {
			rows -= 4
		}
		for i := rows; i < modelSubscribers; i++ {
			delete(truth, modelKey{i, p})
		}
		first := p
		if draw() < 0.25 {
			first++
		}
		arrivals, landed := []int{first}, map[int]int{first: rows, first + 1: rows}
		if draw() < 0.35 {
			arrivals, landed[first] = []int{first, first + 1}, rows/2
		}
		for _, step := range arrivals {
			periods[p].versions = append(periods[p].versions, modelVersion{modelStep(step), fmt.Sprint(step)})
		}
		for _, step := range modelFires(name, p, arrivals, rows) {
			periods[p].runs = append(periods[p].runs, modelStep(step))
			moved += landed[step]
			for i := range landed[step] {
				target[modelKey{i, p}] = truth[modelKey{i, p}]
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
		if key.period > step || key.period == 6 && step == 6 && key.subscriber < 40 {
			continue
		}
		if step < 9 && 100 <= key.subscriber && key.subscriber < 112 {
			row = row.inNextRegion()
		}
		shown[key] = row
	}
	return shown
}

func modelIngestion(name string, seed int64) (map[string]int64, modelFigures) {
	truth, target, moved := modelRows(seed, modelSubscribers), modelTable{}, 0
	periods := make([]modelPeriod, modelPeriods)
	for p := range periods {
		periods[p] = modelPeriod{versions: []modelVersion{{modelStep(p), "load"}}, runs: []time.Time{modelStep(p)}}
		if p == 6 {
			periods[p].versions = append(periods[p].versions, modelVersion{modelStep(7), "late rows"})
		}
		if p < 9 {
			periods[p].versions = append(periods[p].versions, modelVersion{modelStep(9), "load"})
		}
	}
	var before modelTable
	for step := range modelPeriods {
		shown := modelSource(truth, step)
		taken := maps.Clone(shown)
		maps.DeleteFunc(taken, func(key modelKey, row modelRow) bool {
			return name == "artimli" && key.period < step || name == "degisiklik" && before[key] == row
		})
		maps.Copy(target, taken)
		moved, before = moved+len(taken), shown
		for p := 0; p <= step; p++ {
			if name != "artimli" || p == step {
				periods[p].reads = append(periods[p].reads, modelStep(step))
			}
		}
	}
	return modelTally(periods, modelStep), modelJudge(target, truth, moved)
}
