// Package cutover is the state machine of a migration in which two platforms run side by side. It says which platform
// owns an accounting period, and when a table may switch or retire.
//
// Tables switch in groups. Each table goes through these stages:
//
//	legacy ──▶ dual-run ──▶ proven ──▶ switched ──▶ renamed ──▶ dropped
//
//	dual-run  it has evidence: a comparison of its old and its new table for a period
//	proven    it has two consecutive closed periods with no difference, which are its proof
//	switched  the new platform owns the latest period; the group can roll back for two periods
//	renamed   the old table has had no reader for 30 days, and has been renamed
//	dropped   two more periods have opened, and the old table is gone
//
// A period's owners are fixed when it opens, so a switch takes effect with the next period. A difference spoils its
// period and all before it. A table's first evidence fixes its [Recipe], the way in which it is compared, so that
// nobody can prove a table by ignoring more of it.
//
// A [State] is what a sequence of entries makes of an empty one. It does no I/O, and knows the time only from its
// entries, so the ledger and the rehearsal use the same code:
//
//	state := cutover.NewState(cutover.ProofPeriods)
//	err := state.Take(&cutover.Entry{Action: cutover.Add, Group: "shop", Tables: []string{"orders"}})
//
// Two things judge a step. The rules (rules.go) hold for every entry of every ledger. They are checked again at each
// replay, so they may never become stricter. The guards (guards.go) judge only a new step. What they have against it
// are its doubts, and an entry with a reason overrides them.
package cutover
