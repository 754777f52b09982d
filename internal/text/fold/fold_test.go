package fold_test

import (
	"slices"
	"testing"

	"github.com/hatbus/hatbus/internal/text/fold"
)

func TestEachLevelOverlooksMore(t *testing.T) {
	tests := []struct {
		written, byCase, byAccents, byName string
	}{
		{written: " Varış Zamanı", byCase: "varış zamanı", byAccents: "varis zamani", byName: "variszamani"},
		{written: "DEĞİŞİKLİK", byCase: "değişiklik", byAccents: "degisiklik", byName: "degisiklik"},
		{written: "Çözüm_1", byCase: "çözüm_1", byAccents: "cozum_1", byName: "cozum1"},
		{written: "e\u0301", byCase: "e\u0301", byAccents: "e", byName: "e"},
		{written: "\ufeff\"A-b\"", byCase: "\ufeff\"a-b\"", byAccents: "\ufeff\"a-b\"", byName: "ab"},
	}
	for _, test := range tests {
		got := []string{fold.Case(test.written), fold.Accents(test.written), fold.Name(test.written)}
		want := []string{test.byCase, test.byAccents, test.byName}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", test.written, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	for _, name := range []string{"order_items", "Order-Items", " ORDER  ITEMS."} {
		got := fold.Words(name)
		if !slices.Equal(got, []string{"order", "items"}) {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func TestIndexPrefersTheNameAsWritten(t *testing.T) {
	names := []string{"ID", "id", " Total ", "sıra", "οδος"}
	for name, want := range map[string]int{"id": 1, "Id": 0, "total": 2, "sira": -1, "ΟΔΟΣ": 4} {
		got := fold.Index(names, name)
		if got != want {
			t.Errorf("%q: got %d, want %d", name, got, want)
		}
	}
}
