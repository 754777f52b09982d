package words_test

import (
	"math"
	"testing"

	"github.com/hatbus/hatbus/internal/text/words"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Number(0), "0"},
		{words.Number(999), "999"},
		{words.Number(1000), "1,000"},
		{words.Number(-100), "-100"},
		{words.Number(-100200), "-100,200"},
		{words.Number(int64(math.MinInt64)), "-9,223,372,036,854,775,808"},

		{words.Count(0, "row"), "0 rows"},
		{words.Count(1, "row"), "1 row"},
		{words.Count(2400, "row"), "2,400 rows"},

		{words.List(nil, "and"), ""},
		{words.List([]string{"a"}, "and"), "a"},
		{words.List([]string{"a", "b"}, "or"), "a or b"},
		{words.List([]string{"a", "b", "c"}, "and"), "a, b and c"},

		{words.Safe("hazırlık 2026"), "hazırlık 2026"},
		{words.Safe("a\x1b[2Jb\n"), `a\x1b[2Jb\n`},
		{words.Safe("a\u202eb"), `a\u202eb`},

		{words.Cell(""), ""},
		{words.Cell("a=b"), "a=b"},
		{words.Cell("=1+1"), "'=1+1"},
		{words.Cell("@sum"), "'@sum"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
