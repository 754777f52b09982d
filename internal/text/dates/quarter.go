package dates

import (
	"regexp"
	"strings"
)

// quarterSpellings read 2026-Q1, 2026Q1, 2026/Q1, Q1 2026, quarter=2026-1 and year=2026/quarter=1.
var quarterSpellings = []*regexp.Regexp{
	regexp.MustCompile(`(?P<year>\d{4})[-_/. ]?q(?P<quarter>[1-4])`),
	regexp.MustCompile(`q(?P<quarter>[1-4])[-_/. ]?(?P<year>\d{4})`),
	regexp.MustCompile(`(?:quarter|qtr)=(?P<year>\d{4})[-_.]?(?P<quarter>[1-4])`),
	regexp.MustCompile(`(?:(?:year|yr|yyyy|y)=(?P<year>\d{4})/(?:[^/]*/)*?|(?P<year>\d{4})/)` +
		`(?:[a-z_]*quarter|qtr|q)=[q0]?(?P<quarter>[1-4])`),
}

// quarterOf returns the quarter that a spelling has matched at some indexes of a text.
func quarterOf(spelling *regexp.Regexp, text string, indexes []int) Stamp {
	year := number(string(spelling.ExpandString(nil, "$year", text, indexes)))
	quarter := number(string(spelling.ExpandString(nil, "$quarter", text, indexes)))
	return Stamp{Year: year, Month: 3*quarter - 2, Day: 1, Grain: Quarter}
}

// parseQuarter reads a cell that holds a quarter and nothing else.
func parseQuarter(text string) (Stamp, error) {
	text = strings.Join(strings.Fields(normalize(text)), " ")
	for _, spelling := range quarterSpellings {
		indexes := spelling.FindStringSubmatchIndex(text)
		if len(indexes) > 1 && indexes[0] == 0 && indexes[1] == len(text) {
			return quarterOf(spelling, text, indexes), nil
		}
	}
	return Stamp{}, ErrNotPeriod
}

// QuarterInPath returns the quarter that a path names. It passes over the path's other dates.
func QuarterInPath(path string) (Label, error) {
	path = normalize(path)

	// The spellings are tried in turn, so that the 2026 of 2025-q4/2026-01-05.csv is no year of its q4.
	for _, spelling := range quarterSpellings {
		var found Stamp
		for _, indexes := range spelling.FindAllStringSubmatchIndex(path, -1) {
			// FY2026-Q1 need not start in January.
			startsWord := indexes[0] == 0 || endsWord(path[indexes[0]-1:])
			stamp := quarterOf(spelling, path, indexes)
			if !startsWord || !endsWord(path[indexes[1]:]) || stamp.CheckYear() != nil {
				continue
			}
			if found.Grain == Quarter && found != stamp {
				return Label{}, ErrTwoDates
			}
			found = stamp
		}
		if found.Grain == Quarter {
			return Label{Stamp: found}, nil
		}
	}
	return Label{}, ErrNoDate
}
