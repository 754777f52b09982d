// Package engine is the contract between hatbus and the places that hold tables. Each such place is an engine, with
// one package below this one: postgres, sqlite and so on. Package engines lists them, and finds the one for a location.
//
// An engine implements Engine, and then any of the optional interfaces:
//
//	SourceOpener  tables can be synced from it; its Source may also be a ChangeFeed or a Surveyor
//	TargetOpener  tables can be synced to it; for a SQL database, package merge does most of that
//
// No engine knows another. A Type and a Value have a neutral form that all can read. Two engines of one dialect may use
// their own names of types, and a BulkFormat, as a faster way. A position is JSON that only its source can read.
//
// A source and a target share nothing but messages. The source gives a Description of each table, and the target a
// Destination. Package replicate makes a Plan of the two, and hands each end a copy. The rows then travel as frames:
//
//	BeginRows Row Row … End      a snapshot of one table
//	Insert Update Delete …       a stretch of the log
//
// A target takes them in three steps. It stages them, applies them to its tables, and commits them together with each
// table's State. The comment of an engine's package says what its commit guarantees.
package engine
