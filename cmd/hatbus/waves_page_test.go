// The rule: the reports of waves say what was not checked, and on the page every dependency can be found by name.

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestWavesSaysWhatItDidNotCheck(t *testing.T) {
	t.Parallel()
	files := ssisFiles{"load.dtsx": dtsx(dtsxSQLOn("Warehouse", "DELETE t")), "used.txt": "t"}

	run := runWaves(t, files, ".")
	wantWords(t, run.stdout, "Not checked", "--entry", "--consumers", "the connection manager {Warehouse}")
	wantWords(t, run.page, "--entry", "--consumers", "the connection manager {Warehouse}")

	for flags, want := range map[string]int{"": 2, "--entry load": 1, "--entry load --consumers used.txt": 0} {
		args := strings.Fields(". " + flags)
		if got := strings.Count(runWaves(t, files, args...).page, ">not checked<"); got != want {
			t.Errorf("with %q, %d figures are not checked, want %d", flags, got, want)
		}
		if got := planWaves(t, files, args...).Checked; got.Unreached != (want < 2) || got.Unread != (want < 1) {
			t.Errorf("with %q, checked is %+v", flags, got)
		}
	}
}

func TestWavesGraphHasEachCallerAndNoLabelTwice(t *testing.T) {
	t.Parallel()
	const long = "LoadTheCustomersOfTheRegion"
	files := ssisFiles{
		"a/load.dtsx":      dtsx(dtsxSQL("DELETE a")),
		"b/load.dtsx":      dtsx(dtsxSQL("DELETE b")),
		"c/copy.dtsx":      dtsx(dtsxSQL("DELETE a")),
		"c/master.dtsx":    dtsx(dtsxCall("copy.dtsx")),
		long + "East.dtsx": dtsx(dtsxSQL("INSERT e SELECT * FROM b")),
		long + "West.dtsx": dtsx(dtsxSQL("INSERT w SELECT * FROM b")),
	}
	for i := range 10 {
		files[fmt.Sprint("alone", i, ".dtsx")] = dtsx(dtsxSQL(fmt.Sprint("DELETE alone", i)))
	}
	page := runWaves(t, files, ".").page

	var labels []string
	box := regexp.MustCompile(`<text class="strong"[^>]*>([^<]*)</text>`)
	for _, match := range box.FindAllStringSubmatch(page, -1) {
		labels = append(labels, match[1])
	}
	slices.Sort(labels)
	want := []string{long + "East", long + "West", "a/load.dtsx", "b/load.dtsx", "master"}
	if !slices.Equal(labels, want) {
		t.Errorf("the boxes are %q, want %q", labels, want)
	}
	wantWords(t, page, "c/copy.dtsx (a copy of a/load.dtsx)", "b/load.dtsx, for dbo.b")
}

func TestWavesPageLeavesNoNameOut(t *testing.T) {
	t.Parallel()
	files := ssisFiles{}
	var tasks, want []string
	for i := range 70 {
		name := fmt.Sprintf("n%02d", i)
		files[name+".dtsx"] = dtsx(dtsxSQL("DELETE " + name))
		tasks = append(tasks, dtsxCall("gone"+name), dtsxSQL("INSERT to"+name+" SELECT * FROM "+name+" EXEC p"+name))
		want = append(want,
			"gone"+name+".dtsx (not there)", name+".dtsx, for dbo."+name, "dbo.to"+name, "what dbo.p"+name)
	}
	files["master.dtsx"] = dtsx(tasks...)

	page := runWaves(t, files, ".").page
	wantWords(t, page, want...)
	if cut := regexp.MustCompile(`and \d+ more|…`).FindString(page); cut != "" {
		t.Errorf("the page has %q", cut)
	}
}
