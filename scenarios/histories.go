package scenarios

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// histories reads and places each history once, for all the scenarios that share it.
type histories struct {
	stdin   io.Reader
	read    map[reading]*history.History
	records map[placing]*plan.Record
	// bySource holds, for a history of several sources, the places of each one's lines.
	bySource map[*history.History][][]int32
}

type reading struct {
	path, zone, listingZone, dateOrder string
	every                              calendar.Every
}

type placing struct {
	history *history.History
	source  int
	every   calendar.Every
	start   calendar.Time
	periods int
}

// allSources places a history's lines whatever their source column says.
const allSources = -1

func newHistories(stdin io.Reader) *histories {
	return &histories{
		stdin:    cmp.Or[io.Reader](stdin, os.Stdin),
		read:     map[reading]*history.History{},
		records:  map[placing]*plan.Record{},
		bySource: map[*history.History][][]int32{},
	}
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func (h *histories) history(path string, options history.Options) (*history.History, error) {
	key := reading{
		path: path, zone: options.Zone.String(), listingZone: options.ListingZone.String(), dateOrder: options.DateOrder,
	}
	// Standard input can be read only once, so there the first scenario's length of period settles what paths leave open.
	if path != "-" {
		key.every = options.Every
	}
	if known := h.read[key]; known != nil {
		return known, nil
	}
	read, err := h.readPath(path, options)
	if err != nil {
		return nil, err
	}
	h.read[key] = read
	return read, nil
}

func (h *histories) readPath(path string, options history.Options) (*history.History, error) {
	if path == "-" {
		return h.readStdin(options)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return history.ReadFolder(os.DirFS(path), path, options)
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return history.Read(opened, path, options)
}

func (h *histories) readStdin(options history.Options) (*history.History, error) {
	from := h.stdin
	if h.stdin = nil; from == nil {
		return nil, errors.New("standard input can be read only once, and the scenarios have different time zones: give --timezone")
	}
	read, err := history.Read(from, displayName("-"), options)
	if errors.Is(err, delimited.ErrEmpty) {
		return nil, errors.New("standard input is empty, as a listing is when its command fails or its path matches nothing: run the command alone to see which")
	}
	return read, err
}

func (h *histories) record(from *history.History, source int, in *calendar.Calendar) *plan.Record {
	key := placing{history: from, source: source, every: in.Every(), start: in.Start(0), periods: in.Len()}
	if h.records[key] == nil {
		h.records[key] = plan.NewRecord(h.linesOf(from, source), in)
	}
	return h.records[key]
}

// linesOf goes through a history only once, however many sources it has.
func (h *histories) linesOf(from *history.History, source int) []history.Line {
	if source == allSources {
		return from.Lines
	}

	if h.bySource[from] == nil {
		places := make([][]int32, len(from.Sources))
		for i, line := range from.Lines {
			places[line.Source] = append(places[line.Source], int32(i))
		}
		h.bySource[from] = places
	}

	places := h.bySource[from][source]
	lines := make([]history.Line, len(places))
	for i, place := range places {
		lines[i] = from.Lines[place]
	}
	return lines
}
