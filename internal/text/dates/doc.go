// Package dates reads dates and times as people and programs write them.
//
// There is one grammar: a date (date.go and digits.go), then perhaps a time of day, then perhaps a zone (clock.go).
// [ParseTime] and [ParseLabel] demand that it covers a whole cell or flag. [InPath] tries it at each word of a path,
// and chooses among the dates that it finds. So a label means the same in a column, in a flag and in a path:
//
//	ParseLabel("2026-03-08T01:00:00Z")
//	InPath("events/2026-03-08T01%3A00%3A00Z/part-0.json", "")
//
// A path also holds numbers that are no dates. The grammar therefore knows which of the two it is reading, and in a
// path it declines a few spellings that a version or a serial number could have.
//
// Quarters and the folders of minutes are looked for in a path only on request, by [QuarterInPath] and [MinuteInPath].
// Among days or hours, 2026-Q1 is more likely a summary, and the 15 of hour=05/15.csv the number of a part.
//
// The result is a [Stamp], which is the date as written. The caller supplies the zone, and says whether 03/04/2026
// has the day or the month first.
//
// The cells of real tables are not read here, but in package canon. A comparison must keep every digit of a fraction
// and years of any length, may guess nothing, and gives a canonical form that is stored and so cannot change.
package dates
