package history

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	errNoDate   = errors.New("has no date in it, such as dt=2026-03-01, 20260301 or 2026/03/01: give the line a period, in a column of that name, or remove it")
	errTwoDates = errors.New("has two dates in it, and either could be the period: give the line a period, in a column of that name")

	pathEscapes = strings.NewReplacer(`\`, "/", "%2f", "/", "%3d", "=", "%3a", ":", "%20", " ")
	uuidStart   = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	dateKeys    = []string{"dt", "ds", "date", "day", "week", "month", "hour", "time", "period"}
)

// rank is how likely a date in a path is to be the period, and not, say, the time of writing.
type rank int

const (
	notADate rank = iota
	monthInName
	monthFolder
	dayInName
	dayFolder
	partition
)

// periodInPath returns the date in an object's path. Of several it takes the one of the highest rank.
func periodInPath(path string) (stamp, error) {
	path = strings.ToLower(path)
	if strings.ContainsAny(path, `\%`) {
		path = pathEscapes.Replace(path)
	}
	var best stamp
	bestRank, tied := notADate, false
	for i := 0; i < len(path); {
		if skip := identifierAt(path, i); skip > 0 || !isDigit(path[i]) {
			i += max(skip, 1)
			continue
		}
		s, rest, ok := dateAt(path[i:])
		if !ok {
			i += len(leadingDigits(path[i:]))
			continue
		}
		switch r := rankOf(s, path[:i], rest); {
		case r > bestRank:
			best, bestRank, tied = s, r, false
		case r == bestRank && s != best:
			tied = true
		}
		i = len(path) - len(rest)
	}
	if year, ok := keyed(path, "year="); ok && bestRank < partition {
		if month, ok := keyed(path, "month="); ok {
			s, err := newMonthStamp(year, month)
			if err != nil {
				return stamp{}, err
			}
			return narrow(s, path)
		}
	}
	switch {
	case bestRank == notADate:
		return stamp{}, errNoDate
	case tied:
		return stamp{}, errTwoDates
	}
	return narrow(best, path)
}

func rankOf(s stamp, before, after string) rank {
	before = before[strings.LastIndexByte(before, '/')+1:]
	key, isValue := strings.CutSuffix(before, "=")
	isFolder := (before == "" || isValue) && strings.HasPrefix(after, "/")
	switch {
	case isValue && slices.ContainsFunc(dateKeys, func(word string) bool { return strings.Contains(key, word) }):
		return partition
	case s.grain != wholeMonth && isFolder:
		return dayFolder
	case s.grain != wholeMonth:
		return dayInName
	case isFolder:
		return monthFolder
	case strings.HasSuffix(strings.TrimRight(before, "-_."), "part"):
		return notADate
	}
	return monthInName
}

// narrow applies the day= and hour= folders, which other partitions may separate from the date.
func narrow(s stamp, path string) (_ stamp, err error) {
	if day, ok := keyed(path, "day="); ok && s.grain == wholeMonth {
		if s, err = newStamp(int(s.year), int(s.month), day); err != nil {
			return stamp{}, err
		}
	}
	for _, key := range []string{"hour=", "hr="} {
		if hour, ok := keyed(path, key); ok && s.grain == dayOrLess {
			if hour > 23 {
				return stamp{}, errors.New("has an hour past 23: correct it, or give the line a period")
			}
			s.setClock(hour, 0, 0, 0)
		}
	}
	return s, nil
}

// keyed returns the number in a folder such as month=03 or event_month=3.
func keyed(path, key string) (int, bool) {
	before, after, found := strings.Cut(path, key)
	number := leadingDigits(after)
	value, _, _ := strings.Cut(after, "/")
	ok := found && number == value && number != "" && len(number) <= 4 && (before == "" || !isLetter(before[len(before)-1]))
	return atoi(number), ok
}

// identifierAt returns the length of the UUID or hash that starts at i, or 0. Their digits may spell a date by chance.
func identifierAt(path string, i int) int {
	const uuidSize, uuidFirstPart, shortestHash = 36, 8, 12
	if i > 0 && isHex(path[i-1]) {
		return 0
	}
	end := i
	for end < len(path) && isHex(path[end]) {
		end++
	}
	if end-i < uuidFirstPart {
		return 0
	}
	// A word's last letters may pass for hex, as in "feed20260301", so a hash needs a letter after a digit.
	switch word := strings.TrimLeft(path[i:end], "abcdef"); {
	case end-i == uuidFirstPart && len(path)-i >= uuidSize && path[end] == '-' && uuidStart.MatchString(path[i:]):
		return uuidSize
	case end-i >= shortestHash && leadingDigits(word) != word:
		return end - i
	}
	return 0
}

func isHex(c byte) bool    { return isDigit(c) || 'a' <= c && c <= 'f' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }
