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
		{text: "4m", got: new(plan.Spread), want: &plan.Spread{Median: 4 * calendar.Minute, P95: 4 * calendar.Minute}},
		{text: "3", got: new(plan.Range), want: &plan.Range{Min: 3, Max: 3}},
		{text: "500", got: &plan.Margin{Span: calendar.Hour}, want: &plan.Margin{Count: 500}},
		{text: "1h", got: &plan.Margin{Count: 500}, want: &plan.Margin{Span: calendar.Hour}},
		{text: "marker", got: &plan.Until{Rows: 200}, want: &plan.Until{Sign: plan.Marker}},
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
		{text: "4", into: new(plan.Spread), want: "write a number and a unit"},
		{text: "many", into: new(plan.Range), want: "{min: 1, max: 4}"},
		{text: "rows", into: new(plan.Until), want: "{rows: 200}"},
		{text: "manifets", into: new(plan.Until), want: `did you mean "manifest"?`},
	} {
		if err := c.into.UnmarshalText([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want an error with %q", c.text, err, c.want)
		}
	}
}

func TestAFixedSpreadUsesUpADrawLikeAnyOther(t *testing.T) {
	a := random.Stream(1)
	b := random.Stream(1)

	fixed := plan.Spread{Median: calendar.Hour, P95: calendar.Hour}.Draw(&a)
	drawn := plan.Spread{Median: calendar.Hour, P95: calendar.Day}.Draw(&b)

	if a != b {
		t.Error("the two streams are out of step")
	}
	if fixed != calendar.Hour || drawn == calendar.Hour || drawn%calendar.Second != 0 {
		t.Errorf("drew %s and %s, want 1h and some other whole number of seconds", fixed, drawn)
	}
}
