package history

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	s3Total     = regexp.MustCompile(`^Total (?:Objects|Size): \d`)
	gsutilTotal = regexp.MustCompile(`^TOTAL: \d+ objects`)
	hdfsTotal   = regexp.MustCompile(`^Found \d+ items$`)

	// gsutilExtras matches what -a and -e add to a name.
	gsutilExtras = regexp.MustCompile(`(?:#\d+ +metageneration=\d+)?(?: +etag=\S+)?$`)
)

// parseS3Line reads a line of aws s3 ls:
//
//	2026-03-02 01:14:07    1.0 MiB orders/dt=2026-03-01/part 0.parquet
func parseS3Line(line string) toolLine {
	const clock = "0000-00-00 00:00:00 "
	if !startsLike(line, clock) {
		if folder, ok := strings.CutPrefix(line, "PRE "); ok && strings.HasSuffix(folder, "/") {
			return toolLine{kind: unopenedLine, path: folder}
		}
		return totalIf(s3Total, line)
	}

	size, path := cutField(line[len(clock):])
	// A key may start with any word, so a unit counts only where aws would print one.
	unit, rest := cutField(path)
	if unit == "Byte" || unit == "Bytes" || strings.Contains(size, ".") {
		size += unit
		path = rest
	}
	return fileIf(path, line[:len(clock)-1], size)
}

// parseGsutilLine reads a line of gsutil ls -l or gcloud storage ls -l:
//
//	1 MiB  2026-03-02T00:14:07Z  gs://lake/orders/dt=2026-03-01/part-0.parquet#1772410447000000  metageneration=1
func parseGsutilLine(line string) toolLine {
	const clock = " 0000-00-00T00:00:00Z "
	isURL := strings.HasPrefix(line, "gs://")
	switch {
	case isURL && strings.HasSuffix(line, ":"):
		return toolLine{kind: folderLine}
	case isURL && strings.HasSuffix(line, "/"):
		return toolLine{kind: unopenedLine, path: line}
	}

	size, time, path := cutAround(line, clock)
	if !strings.Contains(path, "://") {
		return totalIf(gsutilTotal, line)
	}

	// The pattern is slow, so it sees only the end of a name that could match.
	if start := strings.IndexAny(path, "# "); start >= 0 {
		path = path[:start+gsutilExtras.FindStringIndex(path[start:])[0]]
	}
	return fileIf(path, time, size)
}

// parseHDFSLine reads a line of hdfs dfs -ls. It goes by the time, since the
// owner and the group may be missing or hold spaces:
//
//	-rw-r--r--   3 etl data      1.0 M 2026-03-02 01:14 /lake/orders/dt=2026-03-01/part-0.parquet
func parseHDFSLine(line string) toolLine {
	const (
		mode  = "-rw-r--r--"
		clock = " 0000-00-00 00:00 "
	)
	before, time, path := cutAround(line, clock)
	switch {
	case len(before) <= len(mode) || strings.Trim(before[1:len(mode)], "-rwxtT") != "":
		return totalIf(hdfsTotal, line)
	case line[0] == 'd':
		return toolLine{kind: folderLine}
	}

	// The size is the last word before the time, or the last two if it has a unit.
	start := strings.LastIndexByte(before, ' ')
	if start > 0 && !isDigit(before[start+1]) {
		start = strings.LastIndexByte(before[:start], ' ')
	}
	return fileIf(path, time, before[start+1:])
}

// totalIf returns a total if the line has the pattern, and else a foreign line.
func totalIf(pattern *regexp.Regexp, line string) toolLine {
	if !pattern.MatchString(line) {
		return toolLine{}
	}
	return toolLine{kind: totalLine}
}

// fileIf returns a file if there is a path and the size can be read, and else a foreign line.
func fileIf(path, time, size string) toolLine {
	bytes, ok := parseSize(size)
	if !ok || path == "" {
		return toolLine{}
	}
	return toolLine{kind: fileLine, path: path, time: time, bytes: bytes}
}

// parseSize reads 1048576, 1.0 MiB, 1.00MiB, 1 M or 12 Bytes. All these tools count in powers of 1,024.
func parseSize(text string) (int64, bool) {
	if onlyDigits(text) {
		size, err := strconv.ParseInt(text, 10, 64)
		return size, err == nil
	}

	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)

	unit = strings.ToLower(strings.TrimSpace(unit))
	switch unit {
	case "b", "byte", "bytes":
	case "k", "m", "g", "t", "p", "kib", "mib", "gib", "tib", "pib":
		power := 1 + strings.IndexByte("kmgtp", unit[0])
		number = math.Ldexp(number, 10*power)
	default:
		return 0, false
	}
	return int64(math.Round(number)), err == nil && number < math.MaxInt64
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func onlyDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

// startsLike reports whether text starts with shape, in which 0 is any digit.
// On a million lines it saves some seconds over a regular expression.
func startsLike(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// cutAround splits text at the first part that has shape, and trims all three. With no such part they are empty.
func cutAround(text, shape string) (before, found, after string) {
	for i := range len(text) {
		if startsLike(text[i:], shape) {
			end := i + len(shape)
			return strings.TrimSpace(text[:i]), strings.TrimSpace(text[i:end]), strings.TrimSpace(text[end:])
		}
	}
	return "", "", ""
}

func cutField(text string) (field, rest string) {
	field, rest, _ = strings.Cut(strings.TrimLeft(text, " "), " ")
	return field, rest
}
