// Package watch learns what arrives in a folder or a bucket while a pipeline runs.
//
// A notification is only a hint, and a listing is the truth. A [Source] is listed at the start, then regularly, and
// soon after each hint. So a notification that is lost, repeated or out of order changes only the delay.
//
// Each listing goes through three steps:
//
//  1. A store says which files are there, with their sizes and times.
//  2. The placer gives each its period, or leaves it out, by the rules of package history.
//  3. The settler compares the listing with the earlier ones. A file has arrived once two listings that are at least
//     [Options.Settle] apart show the same size and time.
//
// The settler, and the pace that says when to list next, are step functions with no clock. [Source.Watch] is the loop
// around them. A [Hub] turns the system's notifications into hints, and [ParseEvents] reads those that S3 sends.
package watch
