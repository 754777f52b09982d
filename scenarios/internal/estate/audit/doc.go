// Package audit judges a rehearsed migration from the events that reach the sink. Each requirement has a file:
//
//	R1  everything moves in time, and each close is published once and right  closes.go
//	R2  the new platform is done by the morning's deadline                    mornings.go
//	R3  no table switches without two proven periods                          proof.go
//	R4  budgets hold, and the chargeback adds up to the bill                  costs.go
//	R5  no consumer reads a name that is gone                                 names.go
//	R6  bad models are held back, and reruns change nothing                   layers.go
//	R7  no raw id passes landing, and erasure and retention hold              layers.go
//
// The audit keeps its own records (observe.go): the sources' control totals, both batches' figures, what each domain
// used, and which names exist. It adds figures, prices usage, counts clean months and derives pseudonyms with code of
// its own, so that a mistake in the estate or in the cutover's rules cannot hide itself.
//
// What it has in common with the estate is the scenario's settings and calendar, and the types of the events and their
// payloads. It takes the events as facts: the slot-seconds that a batch reports, and that a model ran its assertions.
package audit
