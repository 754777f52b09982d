package reconcile_test

import (
	"bytes"
	"compress/gzip"
	text "encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

func save(t *testing.T, rows [][]string, zipped bool) string {
	t.Helper()
	var plain, packed bytes.Buffer
	if err := text.NewWriter(&plain).WriteAll(append([][]string{{"id", "a", "b"}}, rows...)); err != nil {
		t.Fatal(err)
	}
	if !zipped {
		return file(t, "t.csv", plain.String())
	}
	packer := gzip.NewWriter(&packed)
	need(packer.Write(plain.Bytes()))
	need(0, packer.Close())
	return file(t, "t.csv.gz", packed.String())
}

func TestAnySingleDifferenceIsFound(t *testing.T) {
	// No two of these have one canonical form.
	cells := rapid.SampledFrom([]string{
		"", "0", "1", "-1", "1.5", "01", "a", "A", "a ", "a,b", `"`, "a\nb", "NULL",
		"2026-03-01", "2026-03-01 08:00:00", "ş",
	})

	rapid.Check(t, func(r *rapid.T) {
		rows := make([][]string, rapid.IntRange(1, 30).Draw(r, "rows"))
		for i := range rows {
			rows[i] = []string{fmt.Sprint(i), cells.Draw(r, "a"), cells.Draw(r, "b")}
		}
		options := reconcile.Options{Key: rapid.SampledFrom([][]string{nil, {"id"}}).Draw(r, "key")}
		left := save(t, rows, false)
		zipped := rapid.Bool().Draw(r, "zipped")
		other := rapid.Permutation(rows).Draw(r, "order")
		if same := compare(t, left, save(t, other, zipped), options); !same.Equal ||
			!cmp.Equal(same.Partitions[0].Left, same.Partitions[0].Right) {
			r.Fatalf("shuffling made a difference: %+v", same)
		}

		var want reconcile.Differences
		switch victim := slices.Clone(other[0]); rapid.SampledFrom([]string{"change", "drop", "double"}).Draw(r,
			"damage") {
		case "change":
			column := rapid.IntRange(1, 2).Draw(r, "column")
			victim[column] = cells.Filter(func(cell string) bool { return cell != victim[column] }).Draw(r, "new")
			other[0] = victim
			want.Changed = 1
			if options.Key == nil {
				want = reconcile.Differences{OnlyLeft: 1, OnlyRight: 1}
			}
		case "drop":
			other = other[1:]
			want.OnlyLeft = 1
		case "double":
			other = append(other, victim)
			want.OnlyRight = 1
			want.DuplicateKeys = int64(len(options.Key))
		}
		got := compare(t, left, save(t, other, zipped), options)
		if p := got.Partitions[0]; got.Equal || got.Differences != want || p.Left.Hash == p.Right.Hash {
			r.Fatalf("got %+v, want %+v", got.Differences, want)
		}
	})
}

// The rows are too many for one sorted run.
func TestManyRowsInAnotherOrder(t *testing.T) {
	const rows = 150_000
	var left, right strings.Builder
	left.WriteString("id,v\n")
	right.WriteString("id,v\n")
	for i, shuffled := range rand.New(rand.NewPCG(1, 2)).Perm(rows) {
		fmt.Fprintf(&left, "%d,0\n", i)
		fmt.Fprintf(&right, "%d,%d\n", shuffled+1, (shuffled+1)%1000/999)
	}
	r := compare(t, file(t, "l.csv", left.String()), file(t, "r.csv", right.String()), byID)
	if want := (reconcile.Differences{OnlyLeft: 1, OnlyRight: 1, Changed: rows / 1000}); r.Differences != want ||
		r.Samples[1].Key[0] != "999" {
		t.Errorf("got %+v, and first %+v", r.Differences, r.Samples[:2])
	}
}
