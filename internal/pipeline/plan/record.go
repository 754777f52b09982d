package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// MaxSize bounds the rows and the bytes of a chunk, far above any real one, so that their sums do not overflow.
const MaxSize = 1 << 48

// Arrival is one thing that lands at a source.
type Arrival struct {
	At calendar.Time
	// Modified is the object's own stamp, or 0 if that is when it landed.
	Modified    calendar.Time
	Object      string
	Rows, Bytes int64
	Period      int32
	// Chunk numbers a period's chunks from 1, in the order in which they first
	// land. It is 0 for a marker and a placeholder, which are not data.
	Chunk int32
	// Version counts the versions of a chunk from 1.
	Version  int32
	Declared int32
	Marker   bool
	// Prior is set if it was there when the scheduler took over, and so counts as loaded.
	Prior bool
}

// Beat says that a source has reached a period.
type Beat struct {
	At     calendar.Time
	Period int
}

// Record is one source's history, placed in a calendar.
type Record struct {
	// Arrivals is sorted by time.
	Arrivals []Arrival
	// Beats has the heartbeats that a scheduler has recorded, in order of time.
	Beats []Beat
	// Beyond is when the first chunk of a period after the calendar arrived,
	// which moved the source's watermark past all of it.
	Beyond calendar.Time
	// Until is when the last line arrived, inside the calendar or not: nothing later is known.
	Until calendar.Time
	// These say what any line of the source gives, inside the calendar or not.
	Declares, HasMarkers, HasRows, HasBytes, HasModified bool
	// BadModified says why the history's column modified_at could not be read, or is empty.
	BadModified string
}

// NewRecord places one source's lines. Their order has no effect.
func NewRecord(lines []history.Line, in *calendar.Calendar) *Record {
	record := &Record{Beyond: calendar.Never, Until: -calendar.Never, Arrivals: make([]Arrival, 0, len(lines))}
	for i := range lines {
		record.add(&lines[i], in)
	}

	record.number(in.Len())
	return record
}

func (r *Record) add(line *history.Line, in *calendar.Calendar) {
	r.Until = max(r.Until, line.At)
	marker := path.Base(line.Object) == "_SUCCESS" || strings.HasSuffix(line.Object, `\_SUCCESS`)

	r.Declares = r.Declares || line.Chunks > 0
	r.HasMarkers = r.HasMarkers || marker
	r.HasRows = r.HasRows || line.Rows >= 0
	r.HasBytes = r.HasBytes || line.Bytes >= 0
	r.HasModified = r.HasModified || line.Modified != 0

	period := in.Index(line.Period)
	switch {
	case !in.Holds(line.Period):
		// Its day has no periods.
	case period >= in.Len():
		r.Beyond = min(r.Beyond, line.At)
	case period >= 0:
		r.Arrivals = append(r.Arrivals, Arrival{
			At:       line.At,
			Modified: line.Modified,
			Object:   strings.ToValidUTF8(line.Object, "\uFFFD"),
			Rows:     line.Rows,
			Bytes:    line.Bytes,
			Period:   int32(period),
			Declared: line.Chunks,
			Marker:   marker,
		})
	}
}

// number sorts the arrivals by time, and tells chunks, their versions and placeholders apart.
func (r *Record) number(periods int) {
	arrivals := r.Arrivals
	// Of two versions at one instant the smaller comes first: content follows its placeholder.
	slices.SortFunc(arrivals, func(a, b Arrival) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Rows, b.Rows), cmp.Compare(a.Declared, b.Declared),
			cmp.Compare(a.Modified, b.Modified))
	})

	byPeriod := make([][]int32, periods)
	for i := range arrivals {
		byPeriod[arrivals[i].Period] = append(byPeriod[arrivals[i].Period], int32(i))
	}
	for _, indexes := range byPeriod {
		numberPeriod(arrivals, indexes)
	}
}

// object is what is known of the arrivals of one name.
type object struct {
	// last is the index of its last arrival.
	last     int32
	chunk    int32
	versions int32
}

// numberPeriod numbers the chunks and versions among the arrivals of one period, which indexes picks in order of time.
func numberPeriod(arrivals []Arrival, indexes []int32) {
	objects := map[string]object{}
	for _, i := range indexes {
		objects[arrivals[i].Object] = object{last: i}
	}

	var chunks int32
	for _, i := range indexes {
		a := &arrivals[i]
		own := objects[a.Object]
		if a.Object == "" {
			// Each arrival without a name is a chunk of its own.
			own = object{last: i}
		}

		// An empty object is a placeholder only if something later takes its place. A negative size is an unknown one.
		isEmpty := a.Bytes == 0 || a.Bytes < 0 && a.Rows == 0
		a.Rows = min(max(a.Rows, 0), MaxSize)
		a.Bytes = min(max(a.Bytes, 0), MaxSize)
		if a.Marker || isEmpty && i != own.last {
			continue
		}

		own.versions++
		if own.versions == 1 {
			chunks++
			own.chunk = chunks
		}
		objects[a.Object] = own

		a.Chunk = own.chunk
		a.Version = own.versions
	}
}
