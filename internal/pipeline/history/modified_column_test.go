package history_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/history"
)

func TestModifiedAtIsReadButNeverRefused(t *testing.T) {
	for _, c := range []struct {
		arrivedAt, first, second string
		// want is the first line's stamp, or empty for none.
		want, problem string
	}{
		{first: "2026-03-01 05:00", want: "2026-03-01T05:00:00Z"},
		{first: "null", second: "2026-03-01 05:00"},
		{first: "03/04/2026 05:00", second: "03/14/2026 05:00", want: "2026-03-04T05:00:00Z"},
		{arrivedAt: "03/14/2026 06:00", first: "03/04/2026 05:00", want: "2026-03-04T05:00:00Z"},
		{first: "03/04/2026 05:00", problem: "line 2: modified_at \"03/04/2026 05:00\" is ambiguous"},
		{first: "2026-03-01 05:00", second: "yesterday", problem: "line 3: modified_at \"yesterday\" is not a date"},
	} {
		start := "2026-03-01," + cmp.Or(c.arrivedAt, "2026-03-14 06:00") + ","
		table := "period,arrived_at,modified_at\n" + start + c.first + "\n" + start + c.second + "\n"
		h, err := history.Read(strings.NewReader(table), "a.csv", history.Options{})
		if err != nil {
			t.Fatal(err)
		}

		got := ""
		if h.Lines[0].Modified != 0 {
			got = h.Lines[0].Modified.String()
		}
		if got != c.want || !strings.Contains(h.BadModified, c.problem) || c.problem == "" && h.BadModified != "" {
			t.Errorf("%s: got %q and %q, want %q and %q", c.first, got, h.BadModified, c.want, c.problem)
		}
	}
}
