package report

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/scenarios"
)

// ResultsHTML writes the report of one result, or of a comparison of several.
func ResultsHTML(to io.Writer, results []*scenarios.Result) error {
	return Compare(to, results)
}

// SeedsHTML writes the report of a comparison over many seeds.
func SeedsHTML(to io.Writer, summaries []*seeds.Summary) error {
	return Run(to, summaries[0].Worst)
}

// TuneHTML writes the report of a recommendation.
func TuneHTML(to io.Writer, result *tune.Result) error {
	return Run(to, result.Whole)
}
