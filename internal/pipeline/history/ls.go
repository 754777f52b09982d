package history

import (
	"bufio"
	"bytes"
	"errors"
	"strings"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

// titleLines is how far down a listing may start, below a prompt or a tool's warnings.
const titleLines = 100

// lineKind is what a line of a tool's output is.
type lineKind uint8

const (
	foreignLine lineKind = iota
	fileLine
	folderLine
	// unopenedLine is a folder whose files the listing does not show.
	unopenedLine
	totalLine
)

// toolLine is a line taken apart. Only a file has a time and a size.
type toolLine struct {
	kind       lineKind
	path, time string
	bytes      int64
}

// tool is a command that lists files, one on each line.
type tool struct {
	format
	// parse takes a line with no space around it.
	parse func(line string) toolLine
	// note is added to the notes of each history that the tool has listed.
	note string
}

var tools = []tool{
	{format: format{name: "aws s3 ls", recursion: "add --recursive"}, parse: parseS3Line},
	{format: format{name: "gsutil ls -l", recursion: "add -r"}, parse: parseGsutilLine},
	{
		format: format{name: "hdfs dfs -ls", recursion: "add -R"},
		parse:  parseHDFSLine,
		note:   "hdfs gives no seconds, so a file may have landed up to a minute later than it seems",
	},
}

// findTool returns the tool whose format the earliest line has, and that line's number.
func findTool(head []byte) (*tool, int) {
	number := 0
	for line := range bytes.Lines(head) {
		number++
		if number > titleLines {
			break
		}
		for i := range tools {
			if tools[i].parse(string(bytes.TrimSpace(line))).kind != foreignLine {
				return &tools[i], number
			}
		}
	}
	return nil, 0
}

// read reads the tool's output. What stands above firstLine is left out.
func (t *tool) read(text *delimited.Text, firstLine int, opts Options) (*History, error) {
	number := 0
	l := newListing(t.format, text.Name(), func() int { return number }, opts)
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), delimited.MaxRow)

	var title sample
	// After a failed read the scanner still gives the half line that it has.
	for lines.Scan() && lines.Err() == nil {
		number++
		line := strings.TrimSpace(lines.Text())
		switch {
		case line == "":
		case number < firstLine:
			title.add(line)
		default:
			if err := t.readLine(l, line); err != nil {
				return nil, err
			}
		}
	}

	err := lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return nil, l.errorf(number+1, "the line is longer than the limit of 64 MiB: save the listing again")
	}
	if err != nil {
		return nil, l.errorf(number+1, "%w", err)
	}

	if t.note != "" {
		l.notef("%s", t.note)
	}
	l.noteLeftOut(title, "line", "above the listing")
	return l.finish()
}

func (t *tool) readLine(l *listing, text string) error {
	line := t.parse(text)
	switch line.kind {
	case foreignLine:
		return l.errorf(l.line(), "%s is not a line of %s: if the command failed part of the way, run it again; "+
			"else remove the line", delimited.Quote(text), t.name)
	case fileLine:
		at, err := l.readTime("the time", line.time)
		if err != nil {
			return err
		}
		return l.addFile(line.path, at, line.bytes)
	case folderLine:
		l.folders++
	case unopenedLine:
		l.unopened.add(line.path)
	}
	return l.count()
}
