// Package history reads a record of what arrived when.
//
// A history is a list of lines, each of which says that one version of one object arrived at some time, for some
// period. [Read] takes it from a CSV table, from Snowflake's COPY_HISTORY, or from the output of aws, gsutil or hdfs,
// and tells which by the start of the text. [ReadFolder] takes it from the files of a folder, and [ReadBucket] from
// the objects of a bucket. [PlacePaths] and [WalkFolder] give the same rules to a source that is being watched.
//
//	listing := "2026-03-02 01:14:07 1048576 orders/dt=2026-03-01/part-0.parquet\n"
//	h, err := history.Read(strings.NewReader(listing), "listing.txt", history.Options{})
//	// h.Every is "day", and h.Lines[0] arrived on 2 March for the period of 1 March.
//
// Reading takes two steps. First the format's reader turns each line into a draft. Then, with all drafts in hand, come
// the questions that no single line can answer: which date in a path is the period, which files hold no data, whether
// 03/04/2026 has the day first, and how long a period is. What was left out or assumed is in the history's notes and
// warnings. What stays in doubt is an error that names the flag which settles it.
package history
