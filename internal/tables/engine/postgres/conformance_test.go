package postgres_test

import (
	"fmt"
	"testing"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/internal/conformance"
	"github.com/hatbus/hatbus/internal/tables/engine/postgres"
	"github.com/hatbus/hatbus/internal/testtool"
)

var types = map[engine.Kind]string{
	engine.Text:      "varchar(80)",
	engine.Integer:   "bigint",
	engine.Float:     "float8",
	engine.Decimal:   "numeric(50, 9)",
	engine.Boolean:   "boolean",
	engine.Binary:    "bytea",
	engine.Date:      "date",
	engine.Time:      "time",
	engine.Timestamp: "timestamp",
	engine.Instant:   "timestamptz",
	engine.JSON:      "jsonb",
	engine.UUID:      "uuid",
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, version := range testtool.PostgresVersions {
		t.Run(fmt.Sprint("PostgreSQL ", version), func(t *testing.T) {
			t.Parallel()
			server := testtool.PostgresOf(t, version, "wal_writer_delay=10ms")
			conformance.Run(t, conformance.Subject{
				Engine: postgres.Engine{},
				SQL: &conformance.SQL{
					Create:       server.Create,
					Types:        types,
					GeneratedKey: "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
				},
			})
		})
	}
}
