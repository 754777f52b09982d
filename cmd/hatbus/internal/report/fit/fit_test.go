package fit

import "testing"

func TestName(t *testing.T) {
	wants := map[string]string{
		"exactly_twenty_chars":                 "exactly_twenty_chars",
		"model.warehouse.fct_orders_by_region": "mode…rders_by_region",
		"注文の明細データの到着を待つ":                       "注文…タの到着を待つ",
	}
	for name, want := range wants {
		if got := Name(name, 20); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
