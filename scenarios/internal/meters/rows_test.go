package meters_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/scenarios/internal/meters"
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func parse(t *testing.T, text string) (rows meters.Rows) {
	t.Helper()
	if err := rows.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestTheRowsOfTheDefaultSeed(t *testing.T) {
	periods := meters.Generate(20260218, 200, 12, nil)
	expect(t, "A001 in 2026-01", periods[0][:1], parse(t, "A001,merkez,isyeri,55049,m3"))
	expect(t, "A001 in 2026-02", periods[1][:1], parse(t, "A001,merkez,isyeri,55088,m3"))

	last := periods[11][199]
	expect(t, "the last key of 2026-12", last.Key.String(), "A200")
	expect(t, "its region", last.Value.Region().String(), "bati")
	expect(t, "its index", last.Value.Index(), 11084)
}

func TestRowsTravelAsText(t *testing.T) {
	const text = "A001,dogu,mesken,10,m3 A002,bati,isyeri,20, A003,kuzey,mesken,30?,m3 A999,bilinmeyen,mesken,-4,m3"
	rows := parse(t, text)
	expect(t, "rows", rows, meters.Rows{
		{Key: 0, Value: meters.Measure(0).Plus(10)},
		{Key: 1, Value: (meters.Business | meters.Blank).In(1).Plus(20)},
		{Key: 2, Value: meters.Garbled.In(2).Plus(30)},
		{Key: 998, Value: meters.Measure(0).In(meters.Stray).Plus(-4)},
	})

	again, err := rows.MarshalText()
	expect(t, "error", err, nil)
	expect(t, "text", string(again), text)

	for _, bad := range []string{
		"A000,dogu,mesken,1,m3", "001,dogu,mesken,1,m3", "A001,mars,mesken,1,m3", "A001,dogu,mesken,x,m3", "A001",
	} {
		if err := new(meters.Rows).UnmarshalText([]byte(bad)); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestEachChangeCarriesItsKeyStampAndPosition(t *testing.T) {
	sent := &meters.Transaction{
		Op: meters.Update, Period: "2026-03", Stamp: 1000, Sequence: 41, Position: 7,
		Rows: parse(t, "A001,dogu,mesken,10,m3 A005,bati,isyeri,20,m3"),
	}

	data, err := json.Marshal(sent)
	expect(t, "error", err, nil)
	expect(t, "JSON", string(data), `[`+
		`{"op":"update","key":{"subscriber":"A001","period":"2026-03"},"row":"dogu,mesken,10,m3",`+
		`"stamp":"1970-01-01T00:00:01Z","sequence":41,"position":7},`+
		`{"op":"update","key":{"subscriber":"A005","period":"2026-03"},"row":"bati,isyeri,20,m3",`+
		`"stamp":"1970-01-01T00:00:01.001Z","sequence":42,"position":7}]`)

	received := new(meters.Transaction)
	expect(t, "error", json.Unmarshal(data, received), nil)
	expect(t, "read back", received, sent)
}
