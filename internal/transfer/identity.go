package transfer

import (
	"context"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/location"
)

// Identity is the same for all addresses of one database.
type Identity struct {
	// Lasting outlives a restart. A server that was restored from another's backup shares it, and differs in Started.
	Lasting, Started string
}

// IdentifyPostgres asks a server.
func IdentifyPostgres(ctx context.Context, conn *pgconn.PgConn) (Identity, error) {
	rows, err := location.Ask(ctx, conn, "SELECT system_identifier || ' ' || current_database(), pg_postmaster_start_time() FROM pg_control_system()")
	if err != nil {
		return Identity{}, err
	}
	return Identity{rows[0][0], rows[0][1]}, nil
}

// IdentifyFile follows the links to a file that exists.
func IdentifyFile(path string) (id Identity, err error) {
	if id.Lasting, err = filepath.Abs(path); err == nil {
		id.Lasting, err = filepath.EvalSymlinks(id.Lasting)
	}
	return id, err
}
