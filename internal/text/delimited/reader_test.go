package delimited_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

const clean = "id,full_name,note\n1,Ayşe,\"a,b;c\"\n2,,\n"

var wanted = delimited.Options{Columns: []string{"id", "full_name", "note", "absent"}, Trim: true}

// readAll gives each row as its line and its cells, starting with the header.
func readAll(source io.Reader, opts delimited.Options) (lines []int, rows [][]string, err error) {
	r, err := delimited.NewReader(source, "t.csv", opts)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range opts.Columns {
		if _, err := r.Column(name); err != nil {
			return nil, nil, err
		}
	}

	cells := r.Header()
	for err == nil {
		lines = append(lines, r.Line())
		rows = append(rows, slices.Clone(cells))
		cells, err = r.Next()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, rows, err
}

func gzipped(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = io.WriteString(w, text) // a buffer cannot fail
	_ = w.Close()
	return file.String()
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text) // every text has an encoding
	return encoded
}

var savedForms = []struct {
	name, text string
	lines      []int
}{
	{name: "clean", text: clean, lines: []int{1, 2, 3}},
	{name: "byte order mark", text: "\ufeff" + clean, lines: []int{1, 2, 3}},
	{name: "UTF-16", text: utf16(unicode.BigEndian, unicode.UseBOM, clean), lines: []int{1, 2, 3}},
	{name: "gzipped UTF-16", text: gzipped(utf16(unicode.LittleEndian, unicode.UseBOM, clean)), lines: []int{1, 2, 3}},
	{name: "CRLF", text: strings.ReplaceAll(clean, "\n", "\r\n"), lines: []int{1, 2, 3}},
	{name: "CR", text: strings.ReplaceAll(clean, "\n", "\r"), lines: []int{1, 2, 3}},
	{name: "semicolons", text: ";;\nid;full_name;note\n1;Ayşe;\"a,b;c\"\n;;\n2;;", lines: []int{2, 3, 5}},
	{name: "tabs", text: "id\tfull_name\tnote\n1\tAyşe\ta,b;c\n2\t\t\n", lines: []int{1, 2, 3}},
	{name: "sep line", text: "sep=|\r\nid|full_name|note\n1|Ayşe|a,b;c\n2||\n", lines: []int{2, 3, 4}},
	{name: "empty rows", text: "\n \n,,\n" + clean + ", ,,,\n\n", lines: []int{4, 5, 6}},
	{name: "ragged but whole", text: "id,full_name,note\n1,Ayşe,\"a,b;c\",,\n2\n", lines: []int{1, 2, 3}},
	{name: "spaces", text: " id , full_name , note\n1 , Ayşe , \"a,b;c\"\n2, , \n", lines: []int{1, 2, 3}},
	{name: "title", text: "The \"best\" people; all of them\nNote,\"two\nlines\"\n\n" + clean, lines: []int{5, 6, 7}},
}

func TestSavedFormsReadAlike(t *testing.T) {
	want := [][]string{{"id", "full_name", "note"}, {"1", "Ayşe", "a,b;c"}, {"2", "", ""}}
	for _, form := range savedForms {
		t.Run(form.name, func(t *testing.T) {
			lines, rows, err := readAll(iotest.OneByteReader(strings.NewReader(form.text)), wanted)
			if diff := cmp.Diff(want, rows) + cmp.Diff(form.lines, lines); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestUnknownHeaderLeavesCellsAsTheyAre(t *testing.T) {
	const text = ";;\nPAR1;price, net;c\n a ;1,5;\"two\nlines\"\n\xff;;\n"
	lines, rows, err := readAll(strings.NewReader(text), delimited.Options{})
	want := [][]string{{"PAR1", "price, net", "c"}, {" a ", "1,5", "two\nlines"}, {"\xff", "", ""}}
	if diff := cmp.Diff(want, rows) + cmp.Diff([]int{2, 3, 5}, lines); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestHeaderByItsShape(t *testing.T) {
	for _, c := range []struct {
		name, text string
		skip       *int
		want       [][]string
	}{
		{name: "a title", text: "Orders;;\n\nid;a;b\n1;2;3\n", want: [][]string{{"id", "a", "b"}, {"1", "2", "3"}}},
		{
			name: "one column with separators in it",
			text: "tags\na;b\nc\nd;e\n",
			want: [][]string{{"tags"}, {"a;b"}, {"c"}, {"d;e"}},
		},
		{name: "an unnamed first column", text: ",a\n0,x\n", want: [][]string{{"", "a"}, {"0", "x"}}},
		{
			name: "lines to skip",
			text: "Orders, March, 2026\nid;a\n1;2\n",
			skip: new(1),
			want: [][]string{{"id", "a"}, {"1", "2"}},
		},
		{name: "none to skip", text: "tags\na;b\nc;d\n", skip: new(0), want: [][]string{{"tags"}, {"a;b"}, {"c;d"}}},
		{
			name: "a CRLF that is the value's",
			text: "a\n\"x\r\ny\"\n5\" disk\n",
			want: [][]string{{"a"}, {"x\r\ny"}, {`5" disk`}},
		},
		{name: "a CRLF in a file of CRLF", text: "a\r\n\"x\r\ny\"\r\n", want: [][]string{{"a"}, {"x\r\ny"}}},
		{
			name: "line ends in a file of CR",
			text: "a\r\"x\ry\nz\r\n\"\rlast",
			want: [][]string{{"a"}, {"x\ry\nz\r\n"}, {"last"}},
		},
	} {
		_, rows, err := readAll(strings.NewReader(c.text), delimited.Options{SkipLines: c.skip})
		if err != nil || !cmp.Equal(rows, c.want) {
			t.Errorf("%s: got %q, %v", c.name, rows, err)
		}
	}
	_, _, err := readAll(strings.NewReader("a,b,c\n1,2,3\n4,5"), delimited.Options{})
	if err == nil || !strings.Contains(err.Error(), "line 3: the file stops after 2 of the row's 3 cells") {
		t.Errorf("a cut-off row: got %v", err)
	}
}

// What encoding/csv writes comes back as it was.
func FuzzRoundTrip(f *testing.F) {
	f.Add("a,\"b\"", " two\r\nlines\n", "")
	f.Add("\"", "\r", "\xff;")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		want := [][]string{{"id", "a", "b", "c"}, {"1", a, b, c}, {"2", c, b, a}}
		var text strings.Builder
		if csv.NewWriter(&text).WriteAll(want) != nil || strings.Contains(a+b+c, "\x00") {
			t.Skip()
		}
		_, rows, err := readAll(strings.NewReader(text.String()), delimited.Options{SkipLines: new(0)})
		if err != nil || !cmp.Equal(rows, want) {
			t.Errorf("got %q, %v", rows, err)
		}
	})
}

func TestColumn(t *testing.T) {
	r, err := delimited.NewReader(strings.NewReader("x,x,İD, Full Name ,arrivedAt\n"), "t.csv", delimited.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"id": 2, "full_name": 3, "arrived_at": 4, "absent": -1} {
		if got, err := r.Column(name); err != nil || got != want {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var long strings.Builder
	for range 100_000 {
		fmt.Fprintf(&long, "%d,,\n", random.Uint64())
	}
	short := gzipped(clean)
	large := gzipped(clean + long.String())

	for _, c := range []struct{ name, text, want string }{
		{name: "empty", want: "t.csv: line 1: the file is empty"},
		{name: "empty rows only", text: "sep=;\n;;\n\n", want: "the file is empty"},
		{name: "gzip cut in its header", text: short[:5], want: "line 1: the gzip data is cut off"},
		{name: "gzip cut in its checksum", text: short[:len(short)-2], want: "line 4: the gzip data is cut off"},
		{name: "gzip cut far down", text: large[:len(large)-1000], want: "the gzip data is cut off"},
		{name: "xlsx", text: "PK\x03\x04\x14\x00", want: "line 1: this is an Excel workbook"},
		{name: "Parquet", text: "PAR1\x15\x00", want: "line 1: this is a Parquet file"},
		{
			name: "UTF-16 with no mark",
			text: utf16(unicode.LittleEndian, unicode.IgnoreBOM, clean),
			want: "save it as CSV in UTF-8",
		},
		{
			name: "extra cell",
			text: "Title\n" + clean + "3,Doe,Jo,late\n",
			want: `line 5: the row has 4 cells and the header has 3, so "late" has no column`,
		},
		{
			name: "unclosed quote",
			text: clean + "3,\"Jo,\n4,,\n",
			want: "line 4: a double quote is out of place or never closed",
		},
		{name: "repeated column", text: "\nid,note,ID\n", want: `line 2: columns 1 and 3 are both named "id"`},
	} {
		_, _, err := readAll(strings.NewReader(c.text), wanted)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestRowLimit(t *testing.T) {
	testtool.Slow(t, "it reads rows of the largest size")
	const limit = 64 << 20
	text := io.MultiReader(strings.NewReader("a\n"), io.LimitReader(endless{}, limit), strings.NewReader("\r\nlast\n"))
	_, rows, err := readAll(text, delimited.Options{})
	if err != nil || len(rows) != 3 || len(rows[1][0]) != limit {
		t.Errorf("a row at the limit: got %d rows, %v", len(rows), err)
	}
	for _, start := range []string{"a\n", "a\n\""} {
		_, _, err = readAll(io.MultiReader(strings.NewReader(start), endless{}), delimited.Options{})
		if err == nil || !strings.Contains(err.Error(), "line 2: the row is longer than the limit of 64 MiB") {
			t.Errorf("an endless row after %q: got %v", start, err)
		}
	}
}

func TestQuote(t *testing.T) {
	full := strings.Repeat("ş", 120)
	for text, want := range map[string]string{
		"a\x1b\n":  `"a\x1b\n"`,
		full:       `"` + full + `"`,
		full + "x": `"` + full + `"…`,
	} {
		if got := delimited.Quote(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, form := range savedForms {
		f.Add(form.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, opts := range []delimited.Options{{}, wanted} {
			lines, rows, err := readAll(strings.NewReader(text), opts)
			if err != nil && !strings.HasPrefix(err.Error(), "t.csv: line ") {
				t.Errorf("got %q", err)
			}
			for i := 1; i < len(rows); i++ {
				if len(rows[i]) != len(rows[0]) || lines[i] <= lines[i-1] {
					t.Errorf("line %d is %q, after line %d and under %q", lines[i], rows[i], lines[i-1], rows[0])
				}
			}
		}
	})
}
