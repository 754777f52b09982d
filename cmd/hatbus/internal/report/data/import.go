package data

import (
	"io"
	"math"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
)

type importJSON struct {
	Summary  string       `json:"in_words"`
	Notes    []string     `json:"notes"`
	Unknown  []string     `json:"unknown"`
	Backtest backtestJSON `json:"backtest"`
}

type backtestJSON struct {
	Runs        int                   `json:"runs"`
	Reproduced  int                   `json:"reproduced"`
	Differences []importer.Difference `json:"differences"`
	// FinishError is null if no run could be timed.
	FinishError *finishErrorJSON `json:"finish_error"`
}

type finishErrorJSON struct {
	Runs          int     `json:"runs"`
	MedianSeconds float64 `json:"p50_seconds"`
	WorstSeconds  float64 `json:"max_seconds"`
	MedianShare   float64 `json:"p50_share"`
	WorstShare    float64 `json:"max_share"`
}

// ImportJSON writes what an import could not know, and its back-test. An empty list is never null.
func ImportJSON(to io.Writer, r *importer.Result) error {
	backtest := backtestJSON{
		Runs:        r.Backtest.Runs,
		Reproduced:  r.Backtest.Reproduced,
		Differences: append([]importer.Difference{}, r.Backtest.Differences...),
	}

	off := r.Backtest.FinishError()
	if off.Runs > 0 {
		backtest.FinishError = &finishErrorJSON{
			Runs:          off.Runs,
			MedianSeconds: off.Median.Duration().Seconds(),
			WorstSeconds:  off.Worst.Duration().Seconds(),
			MedianShare:   math.Round(off.MedianShare*1e4) / 1e4,
			WorstShare:    math.Round(off.WorstShare*1e4) / 1e4,
		}
	}

	return JSON(to, importJSON{
		Summary:  r.Summary,
		Notes:    append([]string{}, r.Notes...),
		Unknown:  append([]string{}, r.Draft.Unknown...),
		Backtest: backtest,
	})
}
