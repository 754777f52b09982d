package engine

import "context"

// Snapshot answers queries about one state of a database that belongs to another program. It cannot write.
type Snapshot interface {
	// Describe returns the columns of a table, which are none if there is no such table. It needs no right to read the
	// table, and says whether the user has that right.
	Describe(ctx context.Context, table string) (columns []string, readable bool, err error)
	// Query calls use with each row, as text. NULL is empty, and a row is valid only during the call. The arguments are
	// $1, $2 and so on.
	Query(ctx context.Context, query string, arguments []string, use func(row [][]byte) error) error
	// Close fails if the answers may not all have been of one state.
	Close() error
}
