package web

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestStringsStayText(t *testing.T) {
	const name = "\"><i>\u202e"
	w := Plain.Words(name)
	ticks := []Tick{{At: 0.5, Label: name}}
	nodes := []Node{{Name: name, Note: name}}

	chart := NewChart(100, 50, 50)
	chart.XGrid(ticks)
	chart.YAxis(ticks)
	chart.Tip(name, 0, 1, 0, 1)
	chart.Label(w, Point{})
	chart.Right(w, 0)

	page := Page{Command: name, Subject: name, Verdict: w, Footer: []string{name}}
	page.Add(
		Section(name, name),
		Folded(name),
		Heading(name, w),
		Text(Plain, name),
		Text(Plain, "--"+name),
		Notice(Plain, name),
		Facts(w),
		Code(name),
		Exact(w),
		Values(Value{Name: name, Before: name, Marked: name, After: name, HasMark: true}),
		Terms(Term{Name: name, Value: w}),
		About(Term{Name: name, Value: w}),
		Record(name, Field{Name: name, Value: Exact(w)}),
		List(0, w),
		Lines([]string{name}, [][]string{{name}}),
		Table(name, Column{Heading: name, Cells: []Words{w}}, Column{Heading: name, Exact: true, Cells: []Words{w}}),
		Legend(Style{Shape: Dot, Tone: Plain, Meaning: name}),
		chart.Block(name),
		Graph(name, nodes),
		SidewaysGraph(name, nodes),
	)

	var out strings.Builder
	if err := page.Write(&out); err != nil {
		t.Fatal(err)
	}

	markup := out.String()
	if strings.Contains(markup, "<i>") || strings.Contains(markup, "\u202e") {
		t.Errorf("the name is not escaped everywhere:\n%s", markup)
	}
	if !strings.Contains(markup, `&#34;&gt;&lt;i&gt;\u202e`) {
		t.Errorf("the name is not shown:\n%s", markup)
	}
}

func TestScalePlacesValues(t *testing.T) {
	tests := []struct {
		scale       Scale
		value, want float64
	}{
		{scale: Scale{Low: 10, High: 20}, value: 12, want: 0.2},
		{scale: Scale{Low: -1000, High: 1000, Knee: 1}, value: 0, want: 0.5},
		{scale: Scale{High: 1e12, Knee: 2}, value: 1e6, want: 0.5},
		{scale: Scale{High: 1}.Padded(), value: 1, want: 0.97},
		{scale: Scale{}, value: 0, want: 0},
	}
	for _, test := range tests {
		// The comparison is written so that NaN fails it.
		got := test.scale.At(test.value)
		isClose := math.Abs(got-test.want) <= 0.001
		if !isClose {
			t.Errorf("%+v puts %v at %v, want %v", test.scale, test.value, got, test.want)
		}
	}
}

func TestTheRoundestValuesComeFirst(t *testing.T) {
	got := Scale{High: 23}.Round()
	want := []float64{0, 20, 10, 5, 15}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMarksAreBoundedButKeepAnOutlier(t *testing.T) {
	const marks = 100_000

	chart := NewChart(100, 0, 0)
	for i := range marks {
		chart.Mark(Style{Shape: Dot}, Point{X: float64(i) / marks, Y: 90})
	}
	chart.Mark(Style{Shape: Dot}, Point{X: 0.5, Y: 10})
	chart.Mark(Style{Shape: Cross}, Point{X: 0.5, Y: 90})

	if got := strings.Count(string(chart.Block("").HTML), "<use"); got != 202 {
		t.Errorf("got %d marks, want 200 in the row and the two that differ", got)
	}
}

func TestALongEdgeGetsALane(t *testing.T) {
	nodes := []Node{
		{Name: "last", From: []int{1, 2, 3}},
		{Name: "first"},
		{Name: "middle", From: []int{1}},
		{Name: "late"},
	}
	layers := layersOf(nodes, func(*Node) float64 { return 50 })
	arrange(layers)

	var got []string
	for _, layer := range layers {
		var names []string
		for _, b := range layer {
			if b.node == nil {
				names = append(names, "|")
			} else {
				names = append(names, b.node.Name)
			}
		}
		got = append(got, strings.Join(names, " "))
	}

	want := []string{"first", "middle | late", "last"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALargeGraphIsCut(t *testing.T) {
	nodes := make([]Node, 1000)
	for i := range len(nodes) - 1 {
		nodes[i] = Node{Name: fmt.Sprint(i), From: []int{i + 1}}
	}

	if got := strings.Count(string(Graph("", nodes).HTML), "<rect"); got != MaxNodes {
		t.Errorf("got %d boxes, want %d", got, MaxNodes)
	}
}
