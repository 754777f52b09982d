// Package canon is the canonical form of a table's cells: the text that two cells share exactly when they are equal.
//
// A Rule says how the cells of one column are read, and gives each its canonical form:
//
//	type     cells                                        canonical form
//	Number   2.50, 25e-1, +2.5                            2.5
//	Instant  2026-03-01 11:43+03, 2026-03-01T08:43:00Z    2026-03-01T08:43:00Z
//	Boolean  t, TRUE, 1                                   true
//	Auto     2.50, but not 007 or 1e3, which stay text    2.5
//
// A Row joins those forms, each after its length, and hashes them. A HashSum adds the hashes of rows, so that their
// order does not count, and a Sum adds numbers without rounding.
//
// Hashes are kept as evidence. So the canonical form is a format with a Version, which
// docs/reference/canonical-form.md spells out.
//
// Every cell of both tables passes through here. The functions therefore append to the caller's buffer, and parse by
// hand where the standard library would cost more than all the rest of a comparison.
package canon
