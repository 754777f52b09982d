package dbt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// invocation is one run_results.json.
type invocation struct {
	Metadata metadata `json:"metadata"`
	Results  []result `json:"results"`
	// Elapsed leaves out the time in which dbt starts and parses the project.
	Elapsed float64 `json:"elapsed_time"`
	Args    struct {
		Which string `json:"which"`
		// Method is what the oldest versions have for Which.
		Method      string `json:"rpc_method"`
		Threads     any    `json:"threads"`
		Empty       any    `json:"empty"`
		FullRefresh any    `json:"full_refresh"`
		FailFast    any    `json:"fail_fast"`
		HooksStop   any    `json:"skip_nodes_if_on_run_start_fails"`
	} `json:"args"`

	path string
}

// result is what became of one node.
type result struct {
	ID      string  `json:"unique_id"`
	Status  string  `json:"status"`
	Thread  string  `json:"thread_id"`
	Seconds float64 `json:"execution_time"`
	Timing  []struct {
		StartedAt   stamp `json:"started_at"`
		CompletedAt stamp `json:"completed_at"`
	} `json:"timing"`
	Batches struct {
		Successful []any `json:"successful"`
		Failed     []any `json:"failed"`
	} `json:"batch_results"`
}

// ending is how a node ended, as far as the nodes after it are concerned.
type ending int

const (
	succeeded ending = iota + 1
	failed
	skipped
)

// endings has each status that dbt writes. A test that only warns holds nothing back.
var endings = map[string]ending{
	"success": succeeded, "pass": succeeded, "warn": succeeded, "no-op": succeeded, "reused": succeeded,
	"error": failed, "fail": failed, "runtime error": failed, "partial success": failed,
	"skipped": skipped,
}

func (r *result) ending() ending { return endings[r.Status] }

func (r *result) duration() calendar.Span { return spanOfSeconds(r.Seconds) }

func spanOfSeconds(seconds float64) calendar.Span {
	return calendar.Span(math.Round(min(max(seconds*1000, 0), float64(calendar.MaxSpan))))
}

func readInvocation(path string) (*invocation, error) {
	in := &invocation{path: path}
	if err := decode(path, in); err != nil {
		return nil, err
	}
	if in.Results == nil {
		return nil, fmt.Errorf("%s is not as dbt writes it: it has no results", path)
	}

	for _, r := range in.Results {
		if r.ending() == 0 && in.executes() {
			return nil, fmt.Errorf("%s: %.200s has the status %.40q, which hatbus does not know", path, r.ID, r.Status)
		}
	}
	in.addHandover()
	return in, nil
}

// addHandover makes each node last until its thread could take another. dbt does not count the time in which it logs a
// node and picks the next, and with many quick tests that is a tenth of a build.
func (in *invocation) addHandover() {
	// A longer pause of a thread is taken for a wait for other nodes.
	const longestPause = 0.25
	const fewestPauses = 5

	timed := slices.DeleteFunc(slices.Clone(in.Results), func(r result) bool { return len(r.Timing) == 0 })
	slices.SortFunc(timed, func(a, b result) int { return a.Timing[0].StartedAt.Compare(b.Timing[0].StartedAt.Time) })

	var pauses []float64
	latest := map[string]result{}
	for _, r := range timed {
		if before, ok := latest[r.Thread]; ok {
			pause := r.Timing[0].StartedAt.Sub(before.Timing[0].StartedAt.Time).Seconds() - before.Seconds
			if pause < longestPause {
				pauses = append(pauses, max(pause, 0))
			}
		}
		latest[r.Thread] = r
	}
	if len(pauses) < fewestPauses {
		return
	}

	slices.Sort(pauses)
	for i := range in.Results {
		in.Results[i].Seconds += pauses[len(pauses)/2]
	}
}

// command returns dbt's command, such as "build". That is also what is assumed of results that name none.
func (in *invocation) command() string { return cmp.Or(in.Args.Which, in.Args.Method, "build") }

// executes reports whether the warehouse did the nodes' work. The results of compile, for one, time only the templates.
func (in *invocation) executes() bool {
	return in.Args.Empty != true &&
		slices.Contains([]string{"build", "retry", "run", "test", "seed", "snapshot"}, in.command())
}

// isBuild reports whether its tests held back the nodes below them.
func (in *invocation) isBuild() bool { return in.command() == "build" || in.command() == "retry" }

// threads returns how many it had. That is exact if it was given as a flag, or if some thread took a second node.
// Otherwise it may have had more.
func (in *invocation) threads() (count int, isExact bool) {
	if given, ok := wholeNumber(in.Args.Threads); ok && given > 0 {
		return given, true
	}

	nodesOf := map[string]int{}
	for _, r := range in.Results {
		if r.Thread != "" && r.Thread != "main" && typeOf(r.ID) != hookType {
			nodesOf[r.Thread]++
			isExact = isExact || nodesOf[r.Thread] > 1
		}
	}
	return max(len(nodesOf), 1), isExact
}

// busy returns when its first node started and its last one ended. Both are zero if none has times.
func (in *invocation) busy() (first, last time.Time) {
	for _, r := range in.Results {
		for _, step := range r.Timing {
			if step.StartedAt.IsZero() || step.CompletedAt.IsZero() {
				continue
			}
			if first.IsZero() || step.StartedAt.Before(first) {
				first = step.StartedAt.Time
			}
			if step.CompletedAt.After(last) {
				last = step.CompletedAt.Time
			}
		}
	}
	return first, last
}

func (in *invocation) startedAt() time.Time {
	if first, _ := in.busy(); !first.IsZero() {
		return first
	}
	return in.Metadata.GeneratedAt.Add(-in.length().Duration())
}

func (in *invocation) length() calendar.Span {
	first, last := in.busy()
	return max(spanOfSeconds(in.Elapsed), calendar.SpanOf(last.Sub(first)))
}

// setup returns the time before its first node and after its last, in which dbt connects and looks at the schemas.
func (in *invocation) setup() calendar.Span {
	first, last := in.busy()
	if first.IsZero() {
		return 0
	}
	return in.length() - calendar.SpanOf(last.Sub(first))
}
