package keyed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

type (
	row   = keyed.Row[string, int]
	batch = keyed.Batch[string, int]
	write = keyed.Write[string, int]
	table = keyed.Table[string, int]
)

// rows gives each letter of keys the value.
func rows(keys string, value int) (all []row) {
	for _, key := range keys {
		all = append(all, row{Key: string(key), Value: value})
	}
	return all
}

// show writes each row as its key, its value and its surrogate key: a1#1.
func show(target *table) string {
	var shown []string
	for i, r := range target.Rows() {
		shown = append(shown, fmt.Sprintf("%s%d#%d", r.Key, r.Value, target.Surrogates()[i]))
	}
	return strings.Join(shown, " ")
}

func TestEachWayOfWriting(t *testing.T) {
	const before = "a1#1 b1#2 c1#3"
	update := []batch{{Rows: rows("bcde", 2)}}
	removal := batch{Delete: true, Rows: rows("b", 0)}

	for _, c := range []struct {
		name    string
		write   write
		want    string
		rekeyed int
	}{
		{name: "merge", write: write{Mode: keyed.Merge, Batches: update}, want: "a1#1 b2#2 c2#3 d2#4 e2#5"},
		{
			name:    "delete-insert",
			write:   write{Mode: keyed.DeleteInsert, Batches: update},
			want:    "a1#1 b2#4 c2#5 d2#6 e2#7",
			rekeyed: 2,
		},
		{name: "replace", write: write{Mode: keyed.Replace, Batches: update}, want: "b2#4 c2#5 d2#6 e2#7", rekeyed: 2},
		{name: "append", write: write{Mode: keyed.Append, Batches: update}, want: "a1#1 b1#2 b2#4 c1#3 c2#5 d2#6 e2#7"},

		{
			name:  "merge of all the source has",
			write: write{Mode: keyed.Merge, Batches: update, Complete: true},
			want:  "b2#2 c2#3 d2#4 e2#5",
		},
		{name: "merge of a delete", write: write{Mode: keyed.Merge, Batches: []batch{removal}}, want: "a1#1 c1#3"},
		{
			name:  "merge of a delete, then an insert",
			write: write{Mode: keyed.Merge, Batches: []batch{removal, {Rows: rows("b", 2)}}},
			want:  "a1#1 b2#2 c1#3",
		},
		{
			name:  "merge of an update, then a delete",
			write: write{Mode: keyed.Merge, Batches: []batch{{Rows: rows("b", 2)}, removal}},
			want:  "a1#1 c1#3",
		},
		{
			name:  "merge of the same rows",
			write: write{Mode: keyed.Merge, Batches: []batch{{Rows: rows("ab", 1)}}},
			want:  before,
		},
		{name: "append of a delete", write: write{Mode: keyed.Append, Batches: []batch{removal}}, want: before},

		{name: "crashed merge", write: write{Mode: keyed.Merge, Batches: update, Crashes: true}, want: before},
		{
			name:    "crashed delete-insert",
			write:   write{Mode: keyed.DeleteInsert, Batches: []batch{{Rows: rows("bc", 2)}}, Crashes: true},
			want:    "a1#1 b2#4",
			rekeyed: 2,
		},
		{
			name:    "crashed replace",
			write:   write{Mode: keyed.Replace, Batches: update, Crashes: true},
			want:    "b2#4 c2#5",
			rekeyed: 2,
		},
		{
			name:  "crashed append",
			write: write{Mode: keyed.Append, Batches: update, Crashes: true},
			want:  "a1#1 b1#2 b2#4 c1#3 c2#5",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var (
				target   table
				sequence keyed.Sequence
			)
			target.Write(write{Mode: keyed.Merge, Batches: []batch{{Rows: rows("abc", 1)}}}, &sequence)

			changed := target.Write(c.write, &sequence)

			got := show(&target)
			if got != c.want || target.Rekeyed() != c.rekeyed || changed != (c.want != before) {
				t.Errorf("got %q, %d rekeyed, changed %t; want %q, %d rekeyed",
					got, target.Rekeyed(), changed, c.want, c.rekeyed)
			}
		})
	}
}
