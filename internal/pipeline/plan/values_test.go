package plan_test

import (
	"encoding"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

func TestShortForms(t *testing.T) {
	for _, c := range []struct {
		text      string
		got, want encoding.TextUnmarshaler
	}{
		{"4m", new(plan.Spread), &plan.Spread{Median: 4 * calendar.Minute, P95: 4 * calendar.Minute}},
		{"3", new(plan.Range), &plan.Range{Min: 3, Max: 3}},
		{"500", &plan.Margin{Span: calendar.Hour}, &plan.Margin{Count: 500}},
		{"1h", &plan.Margin{Count: 500}, &plan.Margin{Span: calendar.Hour}},
		{"marker", &plan.Until{Rows: 200}, &plan.Until{Sign: plan.Marker}},
	} {
		if err := c.got.UnmarshalText([]byte(c.text)); err != nil || !cmp.Equal(c.got, c.want) {
			t.Errorf("%q: got %+v, %v; want %+v", c.text, c.got, err, c.want)
		}
	}
}

func TestABadShortFormGetsTheNextStep(t *testing.T) {
	for _, c := range []struct {
		text string
		into encoding.TextUnmarshaler
		want string
	}{
		{"4", new(plan.Spread), "write a number and a unit"},
		{"many", new(plan.Range), "{min: 1, max: 4}"},
		{"rows", new(plan.Until), "{rows: 200}"},
		{"manifets", new(plan.Until), `did you mean "manifest"?`},
	} {
		if err := c.into.UnmarshalText([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want an error with %q", c.text, err, c.want)
		}
	}
}

func TestAFixedSpreadUsesUpADrawLikeAnyOther(t *testing.T) {
	a, b := random.Stream(1), random.Stream(1)
	fixed := plan.Spread{Median: calendar.Hour, P95: calendar.Hour}.Draw(&a)
	drawn := plan.Spread{Median: calendar.Hour, P95: calendar.Day}.Draw(&b)
	if a != b {
		t.Error("the two streams are out of step")
	}
	if fixed != calendar.Hour || drawn == calendar.Hour || drawn%calendar.Second != 0 {
		t.Errorf("drew %s and %s, want 1h and some other whole number of seconds", fixed, drawn)
	}
}
