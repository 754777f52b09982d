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
	w := Words{name, Plain}
	chart := NewChart(100, 50, 50)
	chart.XAxis([]Tick{{0.5, name}}, true)
	chart.YAxis([]Tick{{0.5, name}})
	chart.Tip(name, 0, 1, 0, 1)
	chart.Label(w, Point{})
	chart.Right(w, 0)
	page := Page{name, name, w, []Block{
		Section(name, name), Heading(name, w), Text(Plain, name), Notice(Plain, name), Facts(w), Code(name), Folded(name),
		Terms(Term{Name: name, Value: w}), Exact(w), Lines([]string{name}, [][]string{{name}}), List(0, w), Text(Plain, "--"+name),
		Table(name, Column{Heading: name, Cells: []Words{w}}, Column{Heading: name, Exact: true, Cells: []Words{w}}),
		Legend(Style{Dot, Plain, name}), chart.Block(name), Graph(name, []Node{{Name: name, Note: name}}),
	}, []string{name}}
	var out strings.Builder
	if err := page.Write(&out); err != nil {
		t.Fatal(err)
	}
	if html := out.String(); strings.Contains(html, "<i>") || strings.Contains(html, "\u202e") || !strings.Contains(html, `&#34;&gt;&lt;i&gt;\u202e`) {
		t.Errorf("got:\n%s", html)
	}
}

func TestScale(t *testing.T) {
	for _, c := range []struct {
		scale       Scale
		value, want float64
	}{
		{Scale{Low: 10, High: 20}, 12, 0.2},
		{Scale{Low: -1000, High: 1000, Knee: 1}, 0, 0.5},
		{Scale{High: 1e12, Knee: 2}, 1e6, 0.5},
		{Scale{High: 1}.Padded(), 1, 0.97},
		{Scale{}, 0, 0},
	} {
		if got := c.scale.At(c.value); math.Abs(got-c.want) > 0.001 {
			t.Errorf("%+v puts %v at %v, want %v", c.scale, c.value, got, c.want)
		}
	}
	if got, want := (Scale{High: 23}).Round(), []float64{0, 20, 10, 5, 15}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMarksAreBoundedButKeepAnOutlier(t *testing.T) {
	chart := NewChart(100, 0, 0)
	for i := range 100_000 {
		chart.Mark(Style{Shape: Dot}, Point{float64(i) / 100_000, 90})
	}
	chart.Mark(Style{Shape: Dot}, Point{0.5, 10})
	chart.Mark(Style{Shape: Cross}, Point{0.5, 90})
	if got := strings.Count(string(chart.Block("").HTML), "<use"); got != 202 {
		t.Errorf("got %d marks, want 200 in the row and the two that differ", got)
	}
}

func TestLayers(t *testing.T) {
	layers := layersOf([]Node{
		{Name: "last", From: []int{1, 2, 3}}, {Name: "first"}, {Name: "middle", From: []int{1}}, {Name: "late"},
	})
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
	if want := []string{"first", "middle | late", "last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLargeGraphIsCut(t *testing.T) {
	nodes := make([]Node, 1000)
	for i := range len(nodes) - 1 {
		nodes[i] = Node{Name: fmt.Sprint(i), From: []int{i + 1}}
	}
	if got := strings.Count(string(Graph("", nodes).HTML), "<rect"); got != MaxNodes {
		t.Errorf("got %d boxes", got)
	}
}
