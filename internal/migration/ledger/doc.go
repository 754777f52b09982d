// Package ledger keeps the log of a migration in one SQLite file.
//
//	l, err := ledger.Append(ctx, "move.db", &cutover.Entry{Action: cutover.Switch, Group: "finance"})
//
// The file holds nothing but the entries. Every command replays them into a cutover.State, and appends its own entry in
// the same transaction, so two commands at once cannot both act on a stale state. Each entry's hash covers the hash
// before it, so an entry that was edited, or removed from the middle, is found at the next replay.
//
// The package also reads the CSV file of last reads that a retirement needs (reads.go).
package ledger
