package waves

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The model finds who needs whom by brute force.
func TestOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 8
		some := rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 2)
		jobs := make([]Job, size)
		for i := range jobs {
			jobs[i] = Job{some.Draw(t, "reads"), some.Draw(t, "writes"), rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 1).Draw(t, "calls")}
		}
		var needs [size][size]bool
		for range size {
			for a, job := range jobs {
				for b, other := range jobs {
					if slices.Contains(job.Calls, b) || slices.ContainsFunc(job.Reads, func(table int) bool { return slices.Contains(other.Writes, table) }) {
						for c := range jobs {
							needs[a][c] = needs[a][c] || c == b || needs[b][c]
						}
					}
				}
			}
		}
		wave, cycle := Order(jobs)
		for a := range jobs {
			want := 0
			for b := range jobs {
				if together := a == b || needs[a][b] && needs[b][a]; together != (cycle[a] == cycle[b]) {
					t.Fatalf("jobs %d and %d have the cycles %v", a, b, cycle)
				} else if needs[a][b] && !together {
					want = max(want, wave[b]+1)
				}
			}
			if wave[a] != want {
				t.Fatalf("job %d is in wave %d, want %d", a, wave[a], want)
			}
		}
	})
}
