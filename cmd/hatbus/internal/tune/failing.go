package tune

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// hopelessRuns is how many runs must fail, with none that loads its period, to show that trying again will not help.
const hopelessRuns = 100

// leaveOutHopelessSweeps spares the search the millions of runs that a sweep makes of a read that always fails.
func (s *search) leaveOutHopelessSweeps(probed *sink.Tally) {
	hopeless := probed.Runs >= hopelessRuns && probed.Failed >= probed.Runs && probed.Whole() == 0
	others := slices.DeleteFunc(slices.Clone(s.Allow), func(kind plan.TriggerKind) bool { return kind == plan.Sweep })
	if !hopeless || len(others) == 0 || len(others) == len(s.Allow) {
		return
	}

	s.Allow = others
	s.warn("no sweep was tried: all %s failed before their periods were loaded, and a sweep would fire each period "+
		"again at every look. Lower fail of the task that reads, or of one before it", words.Count(probed.Runs, "run"))
}
