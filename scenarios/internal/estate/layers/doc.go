// Package layers is one small domain of the rehearsed warehouse, whose rows really pass through four layers:
//
//	landing  orders as the source sends them, with repeats, late rows and customer ids
//	staging  typed, without repeats, and with a pseudonym in place of each id
//	core     a data vault: hubs of people and orders, the links between them, and satellites of a person's columns
//	mart     sales by night and city
//
// [Source] draws a night's orders, [Build] runs the model of one layer, and a [Store] holds the tables. The rest of the
// estate only samples its tables, so the audit judges the promises on data quality and privacy here.
package layers
