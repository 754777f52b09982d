package dbt

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
)

// readInvocations keeps, in order of time, each invocation that did work. A note says what is left out.
func (p *project) readInvocations(paths []string) error {
	isRead := map[metadata]bool{}
	var copies, idle []string
	for _, path := range paths {
		in, err := readInvocation(path)
		if err != nil {
			return err
		}

		switch {
		case isRead[in.Metadata] && !in.Metadata.GeneratedAt.IsZero():
			copies = append(copies, path)
		case !in.executes() || !slices.ContainsFunc(in.Results, isOfWork):
			idle = append(idle, fmt.Sprintf("%s (dbt %.40s)", path, in.command()))
		case !slices.ContainsFunc(in.Results, func(r result) bool { return isOfWork(r) && p.nodes[r.ID] != nil }):
			return fmt.Errorf("%s is of another project: the manifest has none of its nodes, such as %.200s",
				path, in.Results[0].ID)
		default:
			p.invocations = append(p.invocations, in)
		}
		isRead[in.Metadata] = true
	}

	slices.SortStableFunc(p.invocations, func(a, b *invocation) int {
		return a.Metadata.GeneratedAt.Compare(b.Metadata.GeneratedAt.Time)
	})

	if len(copies) > 0 {
		p.note("Left out, since the same invocation is in another file: %s.", someOf(copies))
	}
	if len(idle) > 0 {
		p.note("Left out, since no node did real work: %s.", someOf(idle))
	}
	p.noteRemovedNodes()
	return nil
}

// isOfWork reports whether a result is of a node that a thread runs. Exposures, for one, have results and do nothing.
func isOfWork(r result) bool { return (&node{id: r.ID}).isWork() }

func (p *project) noteRemovedNodes() {
	removed := map[string]bool{}
	for _, in := range p.invocations {
		for _, r := range in.Results {
			if p.nodes[r.ID] == nil && isOfWork(r) {
				removed[r.ID] = true
			}
		}
	}

	if len(removed) > 0 {
		p.note("Left out %s that the manifest no longer has: %s.",
			words.Count(len(removed), "node"), someOf(slices.Sorted(maps.Keys(removed))))
	}
}

// mainInvocations returns those that stand for the regular job: they ran at least half as many models as any did.
func (p *project) mainInvocations() []*invocation {
	models := map[*invocation]int{}
	most := 0
	for _, in := range p.invocations {
		for _, r := range in.Results {
			if typeOf(r.ID) == modelType {
				models[in]++
			}
		}
		most = max(most, models[in])
	}
	return slices.DeleteFunc(slices.Clone(p.invocations), func(in *invocation) bool { return 2*models[in] < most })
}

// lastSeen returns when the regular job last started, or else when the manifest was written.
func (p *project) lastSeen() time.Time {
	seen := p.GeneratedAt.Time
	if main := p.mainInvocations(); len(main) > 0 {
		seen = main[len(main)-1].startedAt()
	}

	if seen.Year() < 1970 {
		// Artifacts whose times were blanked out still need some calendar.
		return time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return seen
}
