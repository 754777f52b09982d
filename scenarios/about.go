package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// About tells someone who did not start a simulation what went into it. Its wording may change in any release.
type About struct {
	// Summary says in a sentence or two what the scenario does.
	Summary string
	// File is the scenario's file, or empty if it is built in.
	File string
	// Settings are those of Options.Set.
	Settings []string
	// Due is the calendar's due time as it was written, or empty if a period is due when it ends.
	Due string
	// Histories names the recorded histories, and Notes says how they were read.
	Histories, Notes []string
	// Simulated names the sources that have no history.
	Simulated []string
	// UsesSeed is set if another seed could give another result.
	UsesSeed bool
	// HasCursor is set if a sweep runs all the data that sorts past its cursor, however late that comes.
	HasCursor bool
}

func (s *Scenario) about() About {
	about := About{
		Summary:   s.summary(),
		File:      s.path,
		Settings:  slices.Clone(s.settings),
		Due:       strings.TrimSpace(s.file.Calendar.Due),
		Notes:     slices.Clone(s.notes),
		UsesSeed:  s.UsesSeed(),
		HasCursor: s.hasCursor(),
	}

	for _, source := range s.plan.Sources {
		if source.Record == nil {
			about.Simulated = append(about.Simulated, source.Name)
			continue
		}

		name := displayName(source.Arrivals)
		if name != "" && !slices.Contains(about.Histories, name) {
			about.Histories = append(about.Histories, name)
		}
	}
	return about
}

// summary uses the file's description only while no option has made it untrue.
func (s *Scenario) summary() string {
	description := ""
	if !s.altered {
		description = strings.TrimSpace(s.file.Description)
	}

	builtIn := s.path == ""
	if builtIn && description != "" || len(s.plan.Triggers) == 0 {
		return description
	}

	if description != "" && !strings.HasSuffix(description, ".") {
		description += "."
	}
	triggers := plan.TriggersInWords(s.plan.Triggers, s.plan.Calendar.Every().Noun())
	if s.IsMigration() {
		return strings.TrimSpace(description + " Rehearses a migration, whose new batch is set to " + triggers + ".")
	}

	summary := description + " Set to " + triggers + "."
	if s.plan.Ingest.Method != plan.ByPeriod || s.plan.Write != keyed.Merge {
		summary += fmt.Sprintf(" Its method is %s, and it writes by %s.", s.plan.Ingest.Method, s.plan.Write)
	}
	return strings.TrimSpace(summary)
}
