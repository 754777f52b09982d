package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hatbus/hatbus/internal/pipeline/bucket"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// stdinPath is the path that stands for standard input.
const stdinPath = "-"

// displayName returns what messages call a history.
func displayName(path string) string {
	if path == stdinPath {
		return "standard input"
	}
	return path
}

// isRelative reports whether a history's path depends on the folder from which it is read.
func isRelative(path string) bool {
	return path != "" && path != stdinPath && !filepath.IsAbs(path) && !bucket.IsLocation(path)
}

// historyCache reads each history once and places it in each calendar once, for all the scenarios that share it.
type historyCache struct {
	// stdin is nil once it has been read.
	stdin     io.Reader
	buckets   *bucket.Listings
	histories map[historyKey]*history.History
	records   map[recordKey]*plan.Record
	// linesBySource holds, for a history of several sources, the indexes of each one's lines.
	linesBySource map[*history.History][][]int32
}

// historyKey holds all that decides how a history is read.
type historyKey struct {
	path, zone, listingZone, dateOrder string
	every                              calendar.Every
	inMinutes                          bool
}

// recordKey holds all that decides how a recording is placed in a calendar.
type recordKey struct {
	recording recording
	every     calendar.Every
	start     calendar.Time
	periods   int
	days      string
}

func newHistoryCache(stdin io.Reader) *historyCache {
	buckets := &bucket.Listings{}
	if input, ok := stdin.(bucket.Input); ok {
		buckets = input.Listings
	}

	return &historyCache{
		buckets:       buckets,
		stdin:         cmp.Or[io.Reader](stdin, os.Stdin),
		histories:     map[historyKey]*history.History{},
		records:       map[recordKey]*plan.Record{},
		linesBySource: map[*history.History][][]int32{},
	}
}

// history returns the history in a file, in a folder, in a bucket or on standard input.
func (c *historyCache) history(path string, options history.Options) (*history.History, error) {
	key := historyKey{
		path:        path,
		zone:        options.Zone.String(),
		listingZone: options.ListingZone.String(),
		dateOrder:   options.DateOrder,
		inMinutes:   options.Every.InMinutes(),
	}
	// Standard input can be read only once, so the first scenario's length of period applies to all.
	// Minutes are the exception: other lengths keep too little of a label for them.
	if path != stdinPath {
		key.every = options.Every
	}
	if known, ok := c.histories[key]; ok {
		return known, nil
	}

	h, err := c.read(path, options)
	if err != nil {
		return nil, err
	}
	c.histories[key] = h
	return h, nil
}

func (c *historyCache) read(path string, options history.Options) (*history.History, error) {
	if path == stdinPath {
		return c.readStdin(options)
	}
	if bucket.IsLocation(path) {
		return c.buckets.ReadHistory(context.Background(), path, options)
	}

	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return history.ReadFolder(os.DirFS(path), path, options)
	}

	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return history.Read(opened, path, options)
}

func (c *historyCache) readStdin(options history.Options) (*history.History, error) {
	if c.stdin == nil {
		return nil, errors.New("standard input can be read only once, and the scenarios have different time zones: " +
			"give --timezone. If only some have periods of minutes, save the history to a file")
	}

	h, err := history.Read(c.stdin, displayName(stdinPath), options)
	c.stdin = nil
	if errors.Is(err, delimited.ErrEmpty) {
		return nil, errors.New("standard input is empty, as a listing is when its command fails or its path matches " +
			"nothing: run the command alone to see which")
	}
	return h, err
}

// record returns a recording as it is placed in a calendar.
func (c *historyCache) record(from recording, periods *calendar.Calendar) *plan.Record {
	key := recordKey{
		recording: from,
		every:     periods.Every(),
		start:     periods.Start(0),
		periods:   periods.Len(),
		days:      fmt.Sprint(periods.Days()),
	}
	if c.records[key] == nil {
		c.records[key] = plan.NewRecord(c.linesOf(from), periods)
		c.records[key].BadModified = from.history.BadModified
	}
	return c.records[key]
}

// linesOf returns a recording's lines. It goes through a history only once, however many sources that has.
func (c *historyCache) linesOf(from recording) []history.Line {
	h := from.history
	if from.source == allSources {
		return h.Lines
	}

	if c.linesBySource[h] == nil {
		bySource := make([][]int32, len(h.Sources))
		for i, line := range h.Lines {
			bySource[line.Source] = append(bySource[line.Source], int32(i))
		}
		c.linesBySource[h] = bySource
	}

	indexes := c.linesBySource[h][from.source]
	lines := make([]history.Line, len(indexes))
	for i, index := range indexes {
		lines[i] = h.Lines[index]
	}
	return lines
}
