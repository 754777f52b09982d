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
	for range rapid.IntRange(0, 4).Draw(t, "transactions") {
		changes, deletes := rapid.MapOf(keys, rapid.IntRange(0, 3)).Draw(t, "rows"), rapid.Bool().Draw(t, "deletes")
		for key, value := range changes {
			if source[key] = value; deletes {
				delete(source, key)
			}
		}
		feed = append(feed, batch{Delete: deletes, Rows: sorted(changes)})
	}
	return feed
}

func TestARetriedKeyedWriteLeavesTheTableEqualToTheSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			target   table
			sequence keyed.Sequence
			source   = map[string]int{}
		)
		t.Repeat(map[string]func(*rapid.T){"load": func(t *rapid.T) {
			load := write{
				Mode:    rapid.SampledFrom([]keyed.Mode{keyed.Merge, keyed.DeleteInsert, keyed.Replace}).Draw(t, "mode"),
				Batches: drawChanges(t, source),
			}
			if load.Mode == keyed.Replace || rapid.Bool().Draw(t, "full load") {
				load.Batches, load.Complete = []batch{{Rows: sorted(source)}}, true
			}
			shared, copied, surrogates := target.Rows(), slices.Clone(target.Rows()), target.Surrogates()
			for crashes := rapid.IntRange(0, 2).Draw(t, "crashes"); crashes >= 0; crashes-- {
				load.Crashes = crashes > 0
				target.Write(load, &sequence)
			}

			if !slices.Equal(target.Rows(), sorted(source)) {
				t.Fatalf("the table holds %v, and the source %v", target.Rows(), sorted(source))
			}
			if !slices.Equal(shared, copied) {
				t.Fatalf("rows handed out earlier changed from %v to %v", copied, shared)
			}
			if distinct := slices.Compact(slices.Sorted(slices.Values(target.Surrogates()))); len(distinct) != len(source) {
				t.Fatalf("surrogate keys are not one for each row: %s", show(&target))
			}
			for i, old := range copied {
				if at, kept := keyed.Find(target.Rows(), old.Key); kept && load.Mode == keyed.Merge && target.Surrogates()[at] != surrogates[i] {
					t.Fatalf("merge took #%d from %s: %s", surrogates[i], old.Key, show(&target))
				}
			}
		}})
	})
}
