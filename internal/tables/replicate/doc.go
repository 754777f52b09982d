// Package replicate keeps the tables of a target equal to those of a source. It is what "hatbus sync" runs.
//
// It works in rounds. In one round:
//
//  1. The source describes its tables, and the target says what it holds of each.
//  2. From those two, a plan is made for each table: which rows to read, and whether to look for deletes.
//  3. The source writes rows as frames, a Carrier takes them across, and the target stages them.
//  4. The target applies the rows, and commits them together with the new positions.
//
// The two ends share nothing but those messages. Only the target records progress, so a round that fails at any point
// can simply be run again. Package engine has the interfaces of both ends.
//
// When the changes alone cannot make the target right, as after an ALTER TABLE, either end returns an
// engine.RereadError. The round is then rolled back, and run again over every row.
//
// For example:
//
//	sync := &replicate.Sync{
//		Source:   "postgres://etl@db/shop",
//		Target:   "sqlite:copy.db",
//		Tables:   []engine.Settings{{Table: "orders", Method: engine.Log, Spell: spellFlag}},
//		Carrier:  queue,
//		Progress: func(rows int) {},
//		Notify:   func(sentence string) {},
//	}
//	defer sync.Close()
//	result, err := sync.Round(ctx)
//
// Follow runs rounds until it is stopped, and waits out a database that restarts. Detach ends a sync by the log.
package replicate
