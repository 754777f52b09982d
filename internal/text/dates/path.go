package dates

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The errors of InPath, besides those of a date that cannot be.
var (
	ErrNoDate   = errors.New("has no date in it")
	ErrTwoDates = errors.New("has two dates in it, and either could be the period")
)

var (
	uuidStart = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// Hudi names a file by its ID, a token of three numbers, and the time of the commit that wrote it.
	hudiToken = regexp.MustCompile(`_\d+-\d+-\d+_$`)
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

// rank is how likely a date in a path is to be the period, and not, say, the time of writing.
type rank int

const (
	notADate rank = iota
	timeOfWriting
	weakDate
	monthInName
	monthFolder
	dayInName
	dayFolder
	weakPartition
	partition
)

// candidate is a date in a path, which may be one that cannot be.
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
	path = normalize(path)
	keys := readKeys(path)

	var room [4]candidate
	all := findDates(room[:0], path)
	if fromKeys, ok := keys.date(); ok {
		all = append(all, fromKeys)
	}
	for i := range all {
		keys.narrow(&all[i])
	}
	if shared != "" {
		all = withoutShared(all, len(normalize(shared)))
	}
	return choose(all)
}

// findDates appends the dates of a normalized path, in their order.
func findDates(all []candidate, path string) []candidate {
	// nameStart is the index of the folder's or the file's name that is being read.
	nameStart := 0
	for at := 0; at < len(path); {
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
		c.rank = plainRank(m, before, written, (before == "" || isValue) && endsFolder(m.rest))
	}

	// A date that cannot be is worth an error only where a date is expected. Elsewhere it is some other number.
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

// isPartOfOtherWord knows v2-03-2026, q10_2026 and store-12/03/2026, whose first number belongs to what is before it.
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

// isRound tells the start of a period from a time of writing. Every zone's hours start on a quarter of an hour.
func isRound(s Stamp) bool { return s.Time%(15*time.Minute) == 0 }

func partitionRank(m match, key string) rank {
	switch {
	case m.spelling == unixTime && !isRound(m.Stamp):
		return timeOfWriting
	case m.spelling != plain:
		return weakPartition
	case key == "ts":
		return dayFolder
	}
	return partition
}

// plainRank ranks a date that no partition's key vouches for.
func plainRank(m match, before, written string, isFolder bool) rank {
	digits, _ := cutDigits(written)
	switch {
	case m.spelling == unixTime && !isRound(m.Stamp):
		return notADate
	case len(digits) >= len("20260301051407") && hudiToken.MatchString(before):
		return timeOfWriting
	case m.Grain == Month && !isFolder && isPartName(before):
		return notADate
	case m.spelling != plain:
		return weakDate
	case m.Grain == Month && isFolder:
		return monthFolder
	case m.Grain == Month:
		return monthInName
	case isFolder:
		return dayFolder
	}
	return dayInName
}

// isPartName knows part-202603.csv and Spark's part-00000-tid-…-2015-1-c000.parquet, whose numbers count parts.
func isPartName(before string) bool {
	afterPart, isSpark := strings.CutPrefix(before, "part-")
	return isSpark && startsWithDigit(afterPart) || strings.HasSuffix(strings.TrimRight(before, "-_."), "part")
}

// identifierAt returns the length of the UUID or hash that starts at an index, or 0. Their digits may spell a date.
func identifierAt(path string, at int) int {
	const uuidSize, uuidFirstPart, shortestHash = 36, 8, 12
	if at > 0 && isHex(path[at-1]) {
		return 0
	}

	hex, _ := cutWhile(path[at:], isHex)
	if len(hex) == uuidFirstPart && len(path)-at >= uuidSize && path[at+len(hex)] == '-' && uuidStart.MatchString(path[at:]) {
		return uuidSize
	}
	if len(hex) < shortestHash {
		return 0
	}

	// A word's last letters may pass for hex, as in "feed20260301", so a hash needs a letter after a digit.
	if _, afterDigits := cutDigits(strings.TrimLeft(hex, "abcdef")); afterDigits == "" {
		return 0
	}
	return len(hex)
}
