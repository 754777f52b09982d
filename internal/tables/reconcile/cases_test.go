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
	for _, c := range [][3]string{
		{"2026-03-01 08:43:00", "2026-03-01T08:43:00.000000", "equal"},
		{"2026-03-01 08:43:00Z", "2026-03-01 11:43:00+03:00", "equal"},
		{"2.50", "2.5", "equal"},
		{".4", "0.4", "equal"},
		{"-0", "0", "equal"},
		{"01234", "1234", "real"},
		{"9.01", "91", "real"},
		{"9007199254740992", "9007199254740993", "real"},
		{long + "a", long + "b", "real"},
		{"2026-03-01 08:43:00", "2026-03-01 11:43:00", "timezone"},
		{"2026-03-01 08:43:00", "2026-03-01 02:58:00", "timezone"},
		{"2026-03-01 08:43:00", "2026-03-01 22:43:00", "timezone"},
		{"2026-03-01 08:43:00", "2026-03-01 22:58:00", "real"},
		{"2026-03-01 08:43:00", "2026-03-01 08:53:00", "real"},
		{"2026-03-01 08:43:00.987654", "2026-03-01 08:43:00.987", "rounding"},
		{"2026-03-01 08:43:59.7", "2026-03-01 08:44:00", "rounding"},
		{"1.005", "1.01", "rounding"},
		{"1.009", "1.00", "rounding"},
		{"1.26", "1.3", "rounding"},
		{"1.26", "1.30", "real"},
		{"36621.31", "36621.32", "real"},
		{"", "NULL", "null"},
		{"", "0", "null"},
		{"", "x", "real"},
		{"İzmir", "izmir", "collation"},
		{"ırmak", "IRMAK", "collation"},
		{"café", "cafe\u0301", "collation"},
		{"café", "cafe", "collation"},
		{`" a"`, "a", "collation"},
		{"a b", "ab", "real"},
	} {
		for flip := range 2 {
			if got := verdict(compare(t, csv(t, "id,v | 1,"+c[flip]), csv(t, "id,v | 1,"+c[1-flip]),
				byID)); got != c[2] {
				t.Errorf("%.40q against %.40q: got %s, want %s", c[flip], c[1-flip], got, c[2])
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
		{table("TEXT", "NULL"), table("TEXT", "'NULL'"), "null"},
		{table("TEXT", "NULL"), table("TEXT", "''"), "null"},
		{table("TEXT", "NULL"), csv(t, "id,v | 1,"), "equal"},
		{table("TEXT", "''"), csv(t, "id,v | 1,"), "equal"},
		{table("CHAR(3)", "'A  '"), table("TEXT", "'A'"), "equal"},
		{table("VARCHAR(3)", "'A  '"), table("TEXT", "'A'"), "collation"},
		{table("TEXT", "'1.10'"), csv(t, "id,v | 1,1.1"), "real"},
		{table("TEXT", "'007'"), table("INTEGER", "7"), "real"},
		{table("DECIMAL(9,2)", "1.3"), table("REAL", "1.26"), "real"},
		{table("DECIMAL(9,2)", "1.3"), table("REAL", "1.296"), "rounding"},
		{table("BOOLEAN", "1"), csv(t, "id,v | 1,TRUE"), "equal"},
		{table("", "2.5"), csv(t, "id,v | 1,2.50"), "equal"},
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
		"cut elsewhere":        {"a,b | ab,c", "a,b | a,bc", "", counts{OnlyLeft: 1, OnlyRight: 1}},
		"separator in a value": {`a,b | "x,y",z`, `a,b | x,"y,z"`, "", counts{OnlyLeft: 1, OnlyRight: 1}},
		"key cut elsewhere":    {"a,b | ab,c", "a,b | a,bc", "a b", counts{OnlyLeft: 1, OnlyRight: 1}},
		"once and twice":       {"a,b | 1,x", "a,b | 1,x | 1,x", "a", counts{OnlyRight: 1, DuplicateKeys: 1}},
		"twice and never":      {"a,b | 1,x | 2,y | 2,y", "a,b | 1,x", "", counts{OnlyLeft: 2}},
		"repeats on both":      {"a,b | 1,x | 1,y", "a,b | 1,y | 1,x", "a", counts{DuplicateKeys: 1}},
		"sorted otherwise": {"a,b | a,1 | B,2 | ç,3 | 10,4 | 9,5", "a,b | 9,5 | 10,4 | B,2 | a,1 | ç,3", "a",
			counts{}},
		"columns otherwise": {"a,b | 1,x", "B,A | x,1", "a", counts{}},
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
		"an empty row is told of": {csv(t, "a,b | , | 1,2"), csv(t, "a,b | 1,2"), reconcile.Options{},
			"equal: left out 1 empty row"},
		"or is a row":           {csv(t, "a,b | , | 1,2"), csv(t, "a,b | 1,2"), spelt(""), "real"},
		"of NULLs":              {csv(t, `a,b | , | "",x`), database, spelt(""), "equal"},
		"quotes make NULL text": {csv(t, `a,b | 1,"NULL"`), csv(t, "a,b | 1,NULL"), spelt("NULL"), "real"},
		"rows are not taken as title": {csv(t, "v | 1 | a;b | c;d"), csv(t, "v | 2 | a;b | c;d"), reconcile.Options{},
			"--skip-lines"},
		"a point among commas": {csv(t, "a;b | 1.500;2,5"), csv(t, "a;b | 1,5;2,5"), comma,
			"may set thousands apart"},
		"a file of points": {csv(t, "a;b | 1.500;2.5"), csv(t, "a;b | 1,5;2,5"), comma, "equal"},
		"a time with no type": {csv(t, "id,v | 1,08:43:00"), csv(t, "id,v | 1,08:43:00.000"), byID,
			"real: COLUMN=time"},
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
