package keyed_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

func sorted(plain map[string]int) (all []row) {
	for _, key := range slices.Sorted(maps.Keys(plain)) {
		all = append(all, row{Key: key, Value: plain[key]})
	}
	return all
}

// drawChanges makes arbitrary inserts, updates and deletes to source, and returns them as its change feed would.
func drawChanges(t *rapid.T, source map[string]int) (feed []batch) {
	keys := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g", "h"})
	transactions := rapid.IntRange(0, 4).Draw(t, "transactions")
	for range transactions {
		changes := rapid.MapOf(keys, rapid.IntRange(0, 3)).Draw(t, "rows")
		deletes := rapid.Bool().Draw(t, "deletes")

		for key, value := range changes {
			source[key] = value
			if deletes {
				delete(source, key)
			}
		}
		feed = append(feed, batch{Delete: deletes, Rows: sorted(changes)})
	}
	return feed
}

func TestARetriedKeyedWriteLeavesTheTableEqualToTheSource(t *testing.T) {
	anyMode := rapid.SampledFrom([]keyed.Mode{keyed.Merge, keyed.DeleteInsert, keyed.Replace})
	rapid.Check(t, func(t *rapid.T) {
		var (
			target   table
			sequence keyed.Sequence
			source   = map[string]int{}
		)
		t.Repeat(map[string]func(*rapid.T){"load": func(t *rapid.T) {
			load := write{
				Mode:    anyMode.Draw(t, "mode"),
				Batches: drawChanges(t, source),
			}
			if load.Mode == keyed.Replace || rapid.Bool().Draw(t, "full load") {
				load.Batches = []batch{{Rows: sorted(source)}}
				load.Complete = true
			}

			shared := target.Rows()
			copied := slices.Clone(shared)
			surrogates := target.Surrogates()

			// All attempts but the last one crash.
			crashes := rapid.IntRange(0, 2).Draw(t, "crashes")
			for attempt := range crashes + 1 {
				load.Crashes = attempt < crashes
				target.Write(load, &sequence)
			}

			if !slices.Equal(target.Rows(), sorted(source)) {
				t.Fatalf("the table holds %v, and the source %v", target.Rows(), sorted(source))
			}
			if !slices.Equal(shared, copied) {
				t.Fatalf("rows handed out earlier changed from %v to %v", copied, shared)
			}

			distinct := slices.Compact(slices.Sorted(slices.Values(target.Surrogates())))
			if len(distinct) != len(source) {
				t.Fatalf("surrogate keys are not one for each row: %s", show(&target))
			}
			for i, old := range copied {
				at, kept := keyed.Find(target.Rows(), old.Key)
				if kept && load.Mode == keyed.Merge && target.Surrogates()[at] != surrogates[i] {
					t.Fatalf("merge took #%d from %s: %s", surrogates[i], old.Key, show(&target))
				}
			}
		}})
	})
}
