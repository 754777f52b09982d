package extract

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/transfer"
)

var (
	declaresInteger = regexp.MustCompile(`(?i)int`)
	declaresFloat   = regexp.MustCompile(`(?i)real|float|double`)
)

// survey gives each column the type of its declaration, if that holds all its values, and else one that does.
func (s *sqliteSource) survey(ctx context.Context, l *transfer.Load) error {
	held, into := make([]string, len(l.Columns)), make([]any, len(l.Columns))
	for i := range into {
		into[i] = &held[i]
	}
	classes := quoted(l, l.All(), "coalesce(group_concat(DISTINCT iif(typeof(t.%[1]s) = 'integer' AND t.%[1]s IN (0, 1), 'bit', nullif(typeof(t.%[1]s), 'null'))), '')")
	if err := s.tx.QueryRowContext(ctx, "SELECT "+strings.Join(classes, ", ")+" FROM "+l.SQL()+" AS t").Scan(into...); err != nil {
		return err
	}
	for i := range l.Columns {
		c := &l.Columns[i]
		only := func(allowed ...string) bool {
			return held[i] == "" || !slices.ContainsFunc(strings.Split(held[i], ","), func(class string) bool { return !slices.Contains(allowed, class) })
		}
		switch {
		case c.Plain == "boolean" && only("bit"):
		case c.Plain == "" && held[i] == "":
			c.Plain = "text"
		case only("bit", "integer") && (declaresInteger.MatchString(c.Type) || held[i] != "" && c.Plain != "numeric"):
			c.Plain = "bigint"
		case only("real") && (declaresFloat.MatchString(c.Type) || held[i] != "" && c.Plain != "numeric"):
			c.Plain = "double precision"
		case only("blob") && (c.Plain == "bytea" || held[i] != ""):
			c.Plain = "bytea"
		case only("bit", "integer", "real"):
			c.Plain = "numeric"
		default:
			c.Plain = "text"
		}
	}
	return nil
}
