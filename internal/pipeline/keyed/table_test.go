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
		{"merge", write{Mode: keyed.Merge, Batches: update}, "a1#1 b2#2 c2#3 d2#4 e2#5", 0},
		{"delete-insert", write{Mode: keyed.DeleteInsert, Batches: update}, "a1#1 b2#4 c2#5 d2#6 e2#7", 2},
		{"replace", write{Mode: keyed.Replace, Batches: update}, "b2#4 c2#5 d2#6 e2#7", 2},
		{"append", write{Mode: keyed.Append, Batches: update}, "a1#1 b1#2 b2#4 c1#3 c2#5 d2#6 e2#7", 0},

		{"merge of all the source has", write{Mode: keyed.Merge, Batches: update, Complete: true}, "b2#2 c2#3 d2#4 e2#5", 0},
		{"merge of a delete", write{Mode: keyed.Merge, Batches: []batch{removal}}, "a1#1 c1#3", 0},
		{"merge of a delete, then an insert", write{Mode: keyed.Merge, Batches: []batch{removal, {Rows: rows("b", 2)}}}, "a1#1 b2#2 c1#3", 0},
		{"merge of an update, then a delete", write{Mode: keyed.Merge, Batches: []batch{{Rows: rows("b", 2)}, removal}}, "a1#1 c1#3", 0},
		{"merge of the same rows", write{Mode: keyed.Merge, Batches: []batch{{Rows: rows("ab", 1)}}}, before, 0},
		{"append of a delete", write{Mode: keyed.Append, Batches: []batch{removal}}, before, 0},

		{"crashed merge", write{Mode: keyed.Merge, Batches: update, Crashes: true}, before, 0},
		{"crashed delete-insert", write{Mode: keyed.DeleteInsert, Batches: []batch{{Rows: rows("bc", 2)}}, Crashes: true}, "a1#1 b2#4", 2},
		{"crashed replace", write{Mode: keyed.Replace, Batches: update, Crashes: true}, "b2#4 c2#5", 2},
		{"crashed append", write{Mode: keyed.Append, Batches: update, Crashes: true}, "a1#1 b1#2 b2#4 c1#3 c2#5", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			var (
				target   table
				sequence keyed.Sequence
			)
			target.Write(write{Mode: keyed.Merge, Batches: []batch{{Rows: rows("abc", 1)}}}, &sequence)
			changed := target.Write(c.write, &sequence)
			if got := show(&target); got != c.want || target.Rekeyed() != c.rekeyed || changed != (c.want != before) {
				t.Errorf("got %q, %d rekeyed, changed %t; want %q, %d rekeyed", got, target.Rekeyed(), changed, c.want, c.rekeyed)
			}
		})
	}
}
