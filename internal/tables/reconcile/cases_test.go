package reconcile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
)

func TestCellsOfTextFiles(t *testing.T) {
	long := strings.Repeat("x", 300)
	for _, c := range []struct{ left, right, want string }{
		{left: "2026-03-01 08:43:00", right: "2026-03-01T08:43:00.000000", want: "equal"},
		{left: "2026-03-01 08:43:00Z", right: "2026-03-01 11:43:00+03:00", want: "equal"},
		{left: "2.50", right: "2.5", want: "equal"},
		{left: ".4", right: "0.4", want: "equal"},
		{left: "-0", right: "0", want: "equal"},
		{left: "01234", right: "1234", want: "real"},
		{left: "9.01", right: "91", want: "real"},
		{left: "9007199254740992", right: "9007199254740993", want: "real"},
		{left: long + "a", right: long + "b", want: "real"},
		{left: "2026-03-01 08:43:00", right: "2026-03-01 11:43:00", want: "timezone"},
		{left: "2026-03-01 08:43:00", right: "2026-03-01 02:58:00", want: "timezone"},
		{left: "2026-03-01 08:43:00", right: "2026-03-01 22:43:00", want: "timezone"},
		{left: "2026-03-01 08:43:00", right: "2026-03-01 22:58:00", want: "real"},
		{left: "2026-03-01 08:43:00", right: "2026-03-01 08:53:00", want: "real"},
		{left: "2026-03-01 08:43:00.987654", right: "2026-03-01 08:43:00.987", want: "rounding"},
		{left: "2026-03-01 08:43:59.7", right: "2026-03-01 08:44:00", want: "rounding"},
		{left: "1.005", right: "1.01", want: "rounding"},
		{left: "1.009", right: "1.00", want: "rounding"},
		{left: "1.26", right: "1.3", want: "rounding"},
		{left: "1.26", right: "1.30", want: "real"},
		{left: "36621.31", right: "36621.32", want: "real"},
		{left: "", right: "NULL", want: "null"},
		{left: "", right: "0", want: "null"},
		{left: "", right: "x", want: "real"},
		{left: "İzmir", right: "izmir", want: "collation"},
		{left: "ırmak", right: "IRMAK", want: "collation"},
		{left: "café", right: "cafe\u0301", want: "collation"},
		{left: "café", right: "cafe", want: "collation"},
		{left: `" a"`, right: "a", want: "collation"},
		{left: "a b", right: "ab", want: "real"},
	} {
		// The verdict is the same whichever side has which value.
		for _, pair := range [][2]string{{c.left, c.right}, {c.right, c.left}} {
			left := csv(t, "id,v | 1,"+pair[0])
			right := csv(t, "id,v | 1,"+pair[1])

			got := verdict(compare(t, left, right, byID))
			if got != c.want {
				t.Errorf("%.40q against %.40q: got %s, want %s", pair[0], pair[1], got, c.want)
			}
		}
	}
}

func TestCellsOfDatabases(t *testing.T) {
	table := func(typ, value string) string {
		return sqlite(t,
			fmt.Sprintf("CREATE TABLE t (id INTEGER PRIMARY KEY, v %s); INSERT INTO t VALUES (1, %s)", typ, value))
	}
	for _, c := range []struct{ left, right, want string }{
		{left: table("TEXT", "NULL"), right: table("TEXT", "'NULL'"), want: "null"},
		{left: table("TEXT", "NULL"), right: table("TEXT", "''"), want: "null"},
		{left: table("TEXT", "NULL"), right: csv(t, "id,v | 1,"), want: "equal"},
		{left: table("TEXT", "''"), right: csv(t, "id,v | 1,"), want: "equal"},
		{left: table("CHAR(3)", "'A  '"), right: table("TEXT", "'A'"), want: "equal"},
		{left: table("VARCHAR(3)", "'A  '"), right: table("TEXT", "'A'"), want: "collation"},
		{left: table("TEXT", "'1.10'"), right: csv(t, "id,v | 1,1.1"), want: "real"},
		{left: table("TEXT", "'007'"), right: table("INTEGER", "7"), want: "real"},
		{left: table("DECIMAL(9,2)", "1.3"), right: table("REAL", "1.26"), want: "real"},
		{left: table("DECIMAL(9,2)", "1.3"), right: table("REAL", "1.296"), want: "rounding"},
		{left: table("BOOLEAN", "1"), right: csv(t, "id,v | 1,TRUE"), want: "equal"},
		{left: table("", "2.5"), right: csv(t, "id,v | 1,2.50"), want: "equal"},
	} {
		if r := compare(t, c.left, c.right, reconcile.Options{}); verdict(r) != c.want {
			t.Errorf("got %s, want %s: %+v", verdict(r), c.want, r.Columns)
		}
	}
	spelt := reconcile.Options{Null: new(`\N`)}
	if got := verdict(compare(t, table("TEXT", "''"), csv(t, `id,v | 1,\N`), spelt)); got != "null" {
		t.Errorf("with --null, the empty text against NULL is %s", got)
	}
}

func TestRows(t *testing.T) {
	type counts = reconcile.Differences
	for name, c := range map[string]struct {
		left, right, key string
		want             counts
	}{
		"cut elsewhere": {
			left:  "a,b | ab,c",
			right: "a,b | a,bc",
			want:  counts{OnlyLeft: 1, OnlyRight: 1},
		},
		"separator in a value": {
			left:  `a,b | "x,y",z`,
			right: `a,b | x,"y,z"`,
			want:  counts{OnlyLeft: 1, OnlyRight: 1},
		},
		"key cut elsewhere": {
			left:  "a,b | ab,c",
			right: "a,b | a,bc",
			key:   "a b",
			want:  counts{OnlyLeft: 1, OnlyRight: 1},
		},
		"once and twice": {
			left:  "a,b | 1,x",
			right: "a,b | 1,x | 1,x",
			key:   "a",
			want:  counts{OnlyRight: 1, DuplicateKeys: 1},
		},
		"twice and never": {left: "a,b | 1,x | 2,y | 2,y", right: "a,b | 1,x", want: counts{OnlyLeft: 2}},
		"repeats on both": {
			left:  "a,b | 1,x | 1,y",
			right: "a,b | 1,y | 1,x",
			key:   "a",
			want:  counts{DuplicateKeys: 1},
		},
		"sorted otherwise": {
			left:  "a,b | a,1 | B,2 | ç,3 | 10,4 | 9,5",
			right: "a,b | 9,5 | 10,4 | B,2 | a,1 | ç,3",
			key:   "a",
			want:  counts{},
		},
		"columns otherwise": {left: "a,b | 1,x", right: "B,A | x,1", key: "a", want: counts{}},
	} {
		r := compare(t, csv(t, c.left), csv(t, c.right), reconcile.Options{Key: strings.Fields(c.key)})
		p := r.Partitions[0]
		if equal := c.want.Rows() == 0; r.Differences != c.want || r.Equal != equal ||
			(p.Left.Hash == p.Right.Hash) != equal {
			t.Errorf("%s: got %+v, equal %v, hashes %s and %s", name, r.Differences, r.Equal, p.Left.Hash, p.Right.Hash)
		}
	}
}

func TestColumns(t *testing.T) {
	left := csv(t, "id,old,version,extra | 1,a,1.10,x")
	right := csv(t, "id,new,version | 1,a,1.1")
	options := reconcile.Options{Key: []string{"id"}, Map: [][2]string{{"old", "new"}}}
	if r := compare(t, left, right, options); r.Equal || !cmp.Equal(r.Left.OnlyColumns, []string{"extra"}) {
		t.Errorf("a column on one side only: %+v", r.Left)
	}
	options.Ignore = []string{"EXTRA"}
	if r := compare(t, left, right, options); !r.Equal || r.Columns[2].Normalised != 1 {
		t.Errorf("equal only after normalising: %+v", r.Columns)
	}
	options.Types = []reconcile.Typing{{Column: "version", Type: canon.Text}}
	if r := compare(t, left, right, options); r.Equal {
		t.Error("as text, 1.10 is 1.1")
	}
}

func TestPartitionsAreCutInTheZone(t *testing.T) {
	left := csv(t,
		"id,at,amount | 1,2026-01-31 22:30:00Z,0.1 | 2,2026-02-01 01:00:00,0.2 | 3,2026-01-05 00:00:00,7 | 4,,1")
	right := csv(t,
		"id,at,amount | 1,2026-02-01 01:30:00,0.10 | 2,2026-01-31T22:00:00Z,0.2 | 3,2026-01-05 00:00:00,8 | 4,,1")
	options := reconcile.Options{
		Key:       []string{"id"},
		Partition: "at",
		By:        "month",
		Zone:      need(time.LoadLocation("Europe/Istanbul")),
	}
	var got []string
	for _, p := range compare(t, left, right, options).Partitions {
		got = append(got, fmt.Sprint(p.Label, " ", p.Equal, " ", p.Left.Rows, p.Left.Sums, p.Right.Sums.Values))
	}
	want := []string{"(null) true 1 {[amount id] [1 4]} [1 4]", "2026-01 false 1 {[amount id] [7 3]} [8 3]",
		"2026-02 true 2 {[amount id] [0.3 3]} [0.3 3]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	options.From = "2026-02"
	if !compare(t, left, right, options).Equal {
		t.Error("February differs")
	}
}

func TestLateKeys(t *testing.T) {
	left := csv(t,
		"id,v,at | 1,a,2026-07-01 00:00 | 2,b,2026-07-01 00:00 | 3,c,2026-07-14 02:00 | 4,d,2026-07-01 00:00")
	options := reconcile.Options{Key: []string{"id"}, ChangedAt: "at", Cutoff: "2026-07-14T02:00:00Z", MaxLate: 0.4}
	late := "id,v,at | 1,a,2026-07-01 00:00 | 2,new,2026-07-14 02:00:00.001 | 3,c,2026-07-14 02:00 | 5,e,2026-07-15 " +
		"00:00"
	r := compare(t, left, csv(t, late+" | 4,d,2026-07-01 00:00"), options)
	if p := r.Partitions[0]; !r.Equal || r.Causes.Late != 2 || p.Left.Rows != 3 || p.Left.Sums.Values[0] != "8" {
		t.Errorf("two keys of five are late: %+v", r)
	}
	options.MaxLate = 1
	if verdict(compare(t, left, csv(t, late), options)) != "late real" {
		t.Error("a delete was excused")
	}
	options.MaxLate = 0.39
	if compare(t, left, csv(t, late+" | 4,d,2026-07-01 00:00"), options).Equal {
		t.Error("more keys are late than may be")
	}
}

func TestWideTablesAreNotHeld(t *testing.T) {
	const rows, columns = 10_000, 216
	var text strings.Builder
	for column := range columns {
		fmt.Fprintf(&text, "c%d,", column)
	}
	text.WriteString("id\n")
	for row := range rows {
		fmt.Fprintf(&text, "%s%d\n", strings.Repeat("some text,", columns), row)
	}
	size := uint64(text.Len())
	path := file(t, "wide.csv", text.String())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := compare(t, path, path, byID)
	// All that was ever allocated is a bound on what was held.
	runtime.ReadMemStats(&after)
	if !r.Equal || r.Left.Rows != rows || after.TotalAlloc-before.TotalAlloc > 2*size {
		t.Errorf("equal %v, %d rows, %d bytes allocated for two files of %d",
			r.Equal, r.Left.Rows, after.TotalAlloc-before.TotalAlloc, size)
	}
}

func TestWhatATextFileLeavesOpen(t *testing.T) {
	spelt := func(null string) reconcile.Options { return reconcile.Options{Null: &null} }
	comma := reconcile.Options{Comma: true}
	database := sqlite(t, "CREATE TABLE t (a TEXT, b TEXT); INSERT INTO t VALUES (NULL, NULL), ('', 'x')")
	for name, c := range map[string]struct {
		left, right string
		options     reconcile.Options
		want        string
	}{
		"an empty row is told of": {
			left:    csv(t, "a,b | , | 1,2"),
			right:   csv(t, "a,b | 1,2"),
			options: reconcile.Options{},
			want:    "equal: left out 1 empty row",
		},
		"or is a row": {
			left:    csv(t, "a,b | , | 1,2"),
			right:   csv(t, "a,b | 1,2"),
			options: spelt(""),
			want:    "real",
		},
		"of NULLs": {left: csv(t, `a,b | , | "",x`), right: database, options: spelt(""), want: "equal"},
		"quotes make NULL text": {
			left:    csv(t, `a,b | 1,"NULL"`),
			right:   csv(t, "a,b | 1,NULL"),
			options: spelt("NULL"),
			want:    "real",
		},
		"rows are not taken as title": {
			left:    csv(t, "v | 1 | a;b | c;d"),
			right:   csv(t, "v | 2 | a;b | c;d"),
			options: reconcile.Options{},
			want:    "--skip-lines",
		},
		"a point among commas": {
			left:    csv(t, "a;b | 1.500;2,5"),
			right:   csv(t, "a;b | 1,5;2,5"),
			options: comma,
			want:    "may set thousands apart",
		},
		"a file of points": {
			left:    csv(t, "a;b | 1.500;2.5"),
			right:   csv(t, "a;b | 1,5;2,5"),
			options: comma,
			want:    "equal",
		},
		"a time with no type": {
			left:    csv(t, "id,v | 1,08:43:00"),
			right:   csv(t, "id,v | 1,08:43:00.000"),
			options: byID,
			want:    "real: COLUMN=time",
		},
	} {
		result, err := attempt(t, c.left, c.right, c.options)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(verdict(result), result.Warnings)
			for _, f := range result.Findings {
				got += f.Pattern
			}
		}
		for want := range strings.SplitSeq(c.want, ": ") {
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q in it", name, got, want)
			}
		}
	}
}
