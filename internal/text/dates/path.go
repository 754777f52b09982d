package dates

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// The errors of InPath, besides those about a date that does not exist.
var (
	ErrNoDate   = errors.New("has no date in it")
	ErrTwoDates = errors.New("has two dates in it, and either could be the period")
)

var (
	uuidStart = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	dateKeys  = []string{"dt", "ds", "date", "day", "week", "wk", "month", "hour", "time", "period"}
)

// nearby is how far around a date its meaning is looked for, so that a long name takes time in line with its length.
const nearby = 128

// Label is the period that a path names.
type Label struct {
	Stamp
	// Finer is a shorter period within that one, which the path may name instead: the hour of 2026-03-01-05.csv, or
	// the day of month=2026-03/2026-03-08.csv. It counts only if HasFiner is set.
	Finer    Stamp
	HasFiner bool
	// FinerIsFolder is set for 2026/03/01/5/, which is an hour if 2026/03/01/15/ lies beside it.
	FinerIsFolder bool
}

// candidate is a date in a path. Its err is set if it has the shape of a date but does not exist, as 2026-02-30.
type candidate struct {
	Label
	err  error
	rank rank
	// end is the index in the path of what follows it.
	end int
}

// InPath returns the period that a path names. Of several dates it takes the one of the highest rank.
//
// shared is empty, or else the folders at the start of path that all the paths of a history have. A date in them tells
// no period from another, so it is passed over; but a partition gives way only to another partition.
func InPath(path, shared string) (Label, error) {
	return inWholePath(normalize(path), shared)
}

func inWholePath(path, shared string) (Label, error) {
	var room [4]candidate
	keys := readKeys(path)
	return periodOf(findDates(room[:0], path, 0), &keys, shared)
}

// PathReader reads many paths faster than [InPath] does. A listing gives the files of a folder one after another, so
// it keeps what it has found in the latest folders. The zero value is ready for use.
type PathReader struct {
	folders string
	keys    keys
	dates   []candidate
}

// InPath returns what the function [InPath] does.
func (r *PathReader) InPath(path, shared string) (Label, error) {
	path = normalize(path)
	nameStart := strings.LastIndexByte(path, '/') + 1
	if mayContinueFolders(path[nameStart:]) {
		return inWholePath(path, shared)
	}

	folders := path[:nameStart]
	if folders != r.folders {
		r.folders = folders
		r.keys = readKeys(folders)
		r.dates = findDates(r.dates[:0], folders, 0)
	}

	var room [4]candidate
	all := append(room[:0], r.dates...)
	return periodOf(findDates(all, path, nameStart), &r.keys, shared)
}

// mayContinueFolders reports whether a file's name may be part of a date that starts in its folders, as it is in
// 2026/03/01.csv, 2026/mar.csv and month=03/day=01.csv.
func mayContinueFolders(name string) bool {
	word, _ := cutLetters(name)
	return word == "" || mayStartDate(word) || strings.Contains(name, "=")
}

// periodOf chooses among the dates that a path spells out, and the one that its partitions' keys make.
func periodOf(all []candidate, keys *keys, shared string) (Label, error) {
	return choose(withKeys(all, keys, shared))
}

// withKeys completes the dates that a path spells out with what its partitions' keys say, and drops the shared ones.
func withKeys(all []candidate, keys *keys, shared string) []candidate {
	if fromKeys, ok := keys.date(); ok {
		all = append(all, fromKeys)
	}
	for i := range all {
		keys.narrow(&all[i])
	}

	if shared != "" {
		all = withoutShared(all, len(normalize(shared)))
	}
	return all
}

// findDates appends the dates of a normalized path, in their order. It starts at an index at which a name does.
func findDates(all []candidate, path string, from int) []candidate {
	// nameStart is the index of the folder's or the file's name that is being read.
	nameStart := from
	for at := from; at < len(path); {
		size := identifierAt(path, at)
		if size == 0 {
			word := wordAt(path, at)
			size = max(len(word), 1)
			if mayStartDate(word) {
				if c := dateAt(path, nameStart, at); c.rank != notADate {
					all = append(all, c)
					size = c.end - at
				}
			}
		}

		next := at + size
		if slash := strings.LastIndexByte(path[at:next], '/'); slash >= 0 {
			nameStart = at + slash + 1
		}
		at = next
	}
	return all
}

// wordAt returns the digits or the letters that start at an index.
func wordAt(path string, at int) string {
	if isDigit(path[at]) {
		digits, _ := cutDigits(path[at:])
		return digits
	}
	letters, _ := cutLetters(path[at:])
	return letters
}

// mayStartDate keeps most words of a path away from the grammar, which is slow beside this.
func mayStartDate(word string) bool {
	if startsWithDigit(word) {
		return len(word) <= 4 || len(word) == 8 || word[0] == '1' || word[0] == '2'
	}
	return word != "" && (nameNumber(monthNames, word) > 0 || slices.Contains(weekWords, word))
}

// dateAt reads and ranks the date that starts at an index of a path.
func dateAt(path string, nameStart, at int) candidate {
	before := path[max(nameStart, at-nearby):at]
	key, isValue := strings.CutSuffix(before, "=")
	if !isValue {
		key = ""
	}

	m := scanValue(key, path[at:])
	if !m.found() {
		return candidate{}
	}
	written := path[at : len(path)-len(m.rest)]
	if m.err == nil {
		m.err = m.CheckYear()
	}

	c := candidate{Label: m.Label, err: m.err, end: at + len(written)}
	switch {
	case isPartOfOtherWord(m, before, written):
	case slices.ContainsFunc(dateKeys, func(word string) bool { return strings.Contains(key, word) }), key == "ts":
		c.rank = partitionRank(m, key)
	default:
		isFolder := (before == "" || isValue) && endsFolder(m.rest)
		c.rank = plainRank(m, before, written, isFolder)
	}

	// A date that does not exist is worth an error only where a date is expected. Elsewhere it is some other number.
	if c.err != nil && c.rank < dayFolder || errors.Is(c.err, ErrYear) && c.rank < partition {
		return candidate{}
	}
	return c
}

// scanValue reads a date. If it is the value of a partition, the key may say what its numbers are.
func scanValue(key, text string) match {
	inPath := grammar{inPath: true}
	if key == "" {
		return inPath.scan(text)
	}

	value, _, _ := strings.Cut(text[:min(len(text), nearby)], "/")
	below := strings.TrimPrefix(text[len(value):], "/")
	switch {
	case strings.Contains(key, "quarter"):
		if m := inPath.scan(text); m.Grain != Month {
			return m
		}
		return noMatch

	case strings.Contains(key, "week") || strings.HasSuffix(key, "wk"):
		if year, week, ok := splitYearAndWeek(value); ok {
			return matchOf(newWeek(year, week)).before(text[len(value):])
		}

	case strings.Contains(key, "month") && len(value) < nearby && !strings.Contains(below, "/"):
		// The 01 of month=2026-03/01.parquet is no day.
		if m := inPath.scan(value); m.err == nil {
			return m.before(text[len(value)-len(m.rest):])
		}
	}
	return inPath.scan(text)
}

// splitYearAndWeek reads the value of week=202610 or week=2026-10, which is not October.
func splitYearAndWeek(value string) (year, week int, ok bool) {
	if len(value) < 5 {
		return 0, 0, false
	}

	yearDigits, _ := cutDigits(value[:4])
	_, afterSeparator := cutOneOf(value[4:], "-_.")
	weekDigits, rest := cutDigits(afterSeparator)
	ok = len(yearDigits) == 4 && weekDigits != "" && len(weekDigits) <= 2 && rest == ""
	return number(yearDigits), number(weekDigits), ok
}

// isPartOfOtherWord detects v2-03-2026, q10_2026 and store-12/03/2026, whose first number belongs to the word before.
func isPartOfOtherWord(m match, before, written string) bool {
	if before == "" || strings.HasSuffix(before, "=") {
		return false
	}

	last := before[len(before)-1]
	if m.spelling == weak && m.Grain != Day && isLetter(last) {
		return true
	}
	first, rest := cutDigits(written)
	if first == "" || len(first) > 2 {
		return m.spelling == weak && strings.Contains(written, "/")
	}
	return endsFolder(rest) || len(first) == 1 && isLetter(last) && !startsWithLetter(rest)
}

// identifierAt returns the length of the UUID or hash that starts at an index, or 0. Their digits may spell a date.
func identifierAt(path string, at int) int {
	const (
		uuidSize      = 36
		uuidFirstPart = 8
		shortestHash  = 12
	)
	if at > 0 && isHex(path[at-1]) {
		return 0
	}

	hex, _ := cutWhile(path[at:], isHex)
	mayBeUUID := len(hex) == uuidFirstPart && len(path)-at >= uuidSize && path[at+len(hex)] == '-'
	if mayBeUUID && uuidStart.MatchString(path[at:]) {
		return uuidSize
	}
	if len(hex) < shortestHash {
		return 0
	}

	// A word's last letters may pass for hex, as in "feed20260301", so a hash needs a letter after a digit.
	_, afterDigits := cutDigits(strings.TrimLeft(hex, "abcdef"))
	if afterDigits == "" {
		return 0
	}
	return len(hex)
}
