package history

import (
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Line is one version of one object.
type Line struct {
	At calendar.Time
	// Modified is the object's own stamp, or 0 if the line gives none.
	Modified calendar.Time
	// Period is the first instant of the period that the line is labelled with.
	Period calendar.Time
	// Object is empty for a line that is a chunk of its own.
	Object string
	// Rows and Bytes are -1 where the line does not give them.
	Rows, Bytes int64
	// Chunks is the period's declared total, or 0.
	Chunks int32
	// Source indexes History.Sources.
	Source int32
}

// History is a file's lines, in the file's order. It has at least one.
type History struct {
	Lines []Line
	// Sources holds the values of the source column, sorted. With no such column it holds one empty name.
	Sources []string
	// Every is the length of period that the labels show.
	Every calendar.Every
	// Format names what the file was understood to be, such as "aws s3 ls" or "a table".
	Format string
	// Notes say what was left out, such as files with no date in their path.
	Notes []string
	// Warnings say why the times may mislead.
	Warnings []string
	// BadModified says why the column modified_at could not be read, or is empty. No line then has a Modified.
	// That is no error, since only a trigger that goes by the column has any use for it.
	BadModified string

	// intervals holds the labelled periods that might not fit into one period of a calendar.
	intervals []interval
}

// Options settle what a file does not say.
type Options struct {
	// Zone is where labels start, by default UTC.
	Zone *time.Location
	// ListingZone is where times with no offset were written, by default Zone.
	ListingZone *time.Location
	// DateOrder is "dmy" or "mdy" for dates such as 03/04/2026, or empty to take it from the file.
	DateOrder string
	// Every is the length of period that the user asks for, or empty to take it from the labels.
	// It settles whether the 05 of 2026-03-01-05.csv is an hour, and whether a label's minutes count.
	Every calendar.Every
}
