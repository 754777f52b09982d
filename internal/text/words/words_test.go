package words_test

import (
	"math"
	"testing"

	"github.com/hatbus/hatbus/internal/text/words"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{got: words.Number(0), want: "0"},
		{got: words.Number(999), want: "999"},
		{got: words.Number(1000), want: "1,000"},
		{got: words.Number(-100), want: "-100"},
		{got: words.Number(-100200), want: "-100,200"},
		{got: words.Number(int64(math.MinInt64)), want: "-9,223,372,036,854,775,808"},

		{got: words.Count(0, "row"), want: "0 rows"},
		{got: words.Count(1, "row"), want: "1 row"},
		{got: words.Count(2400, "row"), want: "2,400 rows"},

		{got: words.List(nil, "and")},
		{got: words.List([]string{"a"}, "and"), want: "a"},
		{got: words.List([]string{"a", "b"}, "or"), want: "a or b"},
		{got: words.List([]string{"a", "b", "c"}, "and"), want: "a, b and c"},

		{got: words.Safe("hazırlık 2026"), want: "hazırlık 2026"},
		{got: words.Safe("a\x1b[2Jb\n"), want: `a\x1b[2Jb\n`},
		{got: words.Safe("a\u202eb"), want: `a\u202eb`},

		{got: words.Cell("")},
		{got: words.Cell("a=b"), want: "a=b"},
		{got: words.Cell("=1+1"), want: "'=1+1"},
		{got: words.Cell("@sum"), want: "'@sum"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
