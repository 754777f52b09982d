package history

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/internal/text/dates"
)

// longForms spell a line from its time in UTC and its object.
var longForms = []struct{ name, head, line, layout, tail string }{
	{
		name:   "table",
		head:   "arrived_at,object,bytes,note\n",
		line:   "%s,%s,1048576,a note that must not stay in memory\n",
		layout: time.RFC3339,
	},
	{name: "s3-ls", line: "%s    1048576 %s\n", layout: time.DateTime},
	{name: "gsutil", line: "   1048576  %s  gs://%s\n", layout: time.RFC3339},
	{name: "hdfs", line: "-rw-r--r--   3 etl data    1048576 %s %s\n", layout: "2006-01-02 15:04"},
	{
		name: "s3api",
		head: `{"Contents": [`,
		line: `
        {
            "Key": "%[2]s",
            "LastModified": "%[1]s",
            "ETag": "\"9b2cf535f27731c974343645a3985328\"",
            "Size": 1048576,
            "StorageClass": "STANDARD"
        },`,
		layout: "2006-01-02T15:04:05-07:00",
		tail:   `{"Key": "/", "LastModified": "2026-03-01"}]}`,
	},
}

func longHistory(form, lines int) string {
	var text strings.Builder
	f := longForms[form]
	text.WriteString(f.head)
	for i := range lines {
		at := time.Date(2020, time.January, 1, 0, i, 0, 0, time.UTC)
		fmt.Fprintf(&text, f.line, at.Format(f.layout), fmt.Sprintf("dt=%s/part-%09d.csv", at.Format(time.DateOnly), i))
	}
	return text.String() + f.tail
}

func TestMemoryOfALine(t *testing.T) {
	testtool.Slow(t, "it reads a long history")
	const lines = 30_000
	for form := range longForms {
		text := longHistory(form, lines)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		h := mustRead(t, text, Options{})
		runtime.GC()
		runtime.ReadMemStats(&after)

		last := h.Lines[lines-1]
		size := int(int64(after.HeapAlloc)-int64(before.HeapAlloc)) / lines
		isWhole := strings.HasSuffix(last.Object, "dt=2020-01-21/part-000029999.csv") && last.Bytes == 1<<20
		if size > 64+len(last.Object)+3 || !isWhole {
			t.Errorf("%s: a line takes %d bytes, and the last is %+v", longForms[form].name, size, last)
		}
		runtime.KeepAlive(text)
	}
}

func TestLinesThatAreLeftOutCountTowardsTheLimit(t *testing.T) {
	l := newListing(format{}, "h.txt", func() int { return 7 }, Options{ListingZone: time.UTC})
	l.seen = MaxLines - 1
	if err := l.addFile("README", dates.Stamp{}, 0); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	err := l.addFile("README", dates.Stamp{}, 0)
	const want = "line 7: the history is longer than the limit of 10 million lines"
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("past the limit: %v", err)
	}
}

func BenchmarkMillionLines(b *testing.B) {
	for form := range longForms {
		b.Run(longForms[form].name, func(b *testing.B) {
			text := longHistory(form, 1_000_000)
			opts := Options{ListingZone: time.FixedZone("", 3600)}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(strings.NewReader(text), "h", opts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
