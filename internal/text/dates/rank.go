package dates

import (
	"regexp"
	"strings"
	"time"
)

// hudiToken stands between a file's ID and the time of its commit, in the names that Hudi writes.
var hudiToken = regexp.MustCompile(`_\d+-\d+-\d+_$`)

// rank is how likely a date in a path is to be the period, and not, say, the time of writing.
type rank int

const (
	notADate      rank = iota
	timeOfWriting      // ts=1772323217/
	weakDate           // 01032026.csv
	monthInName        // sales-2026-03.csv
	monthFolder        // 2026/03/
	dayInName          // sales-2026-03-01.csv
	dayFolder          // 2026-03-01/
	weakPartition      // dt=01032026/
	partition          // dt=2026-03-01/
)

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

// isPartName detects part-202603.csv and Spark's part-00000-tid-…-2015-1-c000.parquet, whose numbers count parts.
func isPartName(before string) bool {
	afterPart, isSpark := strings.CutPrefix(before, "part-")
	return isSpark && startsWithDigit(afterPart) || strings.HasSuffix(strings.TrimRight(before, "-_."), "part")
}
