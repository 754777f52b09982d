package suggest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/text/suggest"
)

func TestHint(t *testing.T) {
	known := []string{"zaman", "olay", "hazirlik"}
	for _, c := range []struct {
		name  string
		known []string
		want  string
	}{
		{name: "oley", known: known, want: `did you mean "olay"?`},
		{name: "HAZIRLK", known: known, want: `did you mean "hazirlik"?`},
		{name: "banana", known: known, want: "choose from zaman, olay, hazirlik"},
		{name: "xy", known: []string{"al"}, want: "choose from al"},
		{name: "olay", want: "there are none"},
		{
			name:  "olay",
			known: strings.Split("abcdefghijklmnopq", ""),
			want:  "choose from a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p and others",
		},
	} {
		if got := suggest.Hint(c.name, c.known); got != c.want {
			t.Errorf("%q: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFileOffersANeighbour(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("orders.csv", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"order.csv":          `did you mean "orders.csv"?`,
		"orders.csv":         "check the path",
		"refunds.yaml":       "check the path",
		"nowhere/orders.csv": "check the path",
	} {
		if got := suggest.File(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
