// The rule: waves reads its files as people have them, within its limits, or refuses with the line and the remedy.

package main

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestWavesReadsAnIspac(t *testing.T) {
	t.Parallel()
	load := dtsx(dtsxSQLOn("dw", "DELETE t"))
	project := func(database string) string {
		return ispac(ssisFiles{
			"@Project.manifest": "<Project/>",
			"dw.conmgr":         conmgr("dw", "Server=s;Database="+database),
			"Load%20All.dtsx":   load,
			"Master.dtsx":       dtsx(dtsxCall("Load All.dtsx")),
		})
	}

	got := planWaves(t, ssisFiles{"x.ISPAC": project("East")}, "x.ISPAC", "--entry", "Master.dtsx").summary()
	if got != "Load All 1, Master 2" {
		t.Errorf("got %s", got)
	}

	checkWaves(t, map[string]wavesCase{
		"two projects in a folder": {
			files:    ssisFiles{"e.ispac": project("East"), "w.ispac": project("West")},
			packages: "e.ispac/Load All 1, e.ispac/Master 2, w.ispac/Load All 1, w.ispac/Master 2",
			tables:   "East.dbo.t West.dbo.t",
		},
		"a build beside its sources": {
			files: ssisFiles{"load.dtsx": load, "bin/Development/x.ispac": project("East")}, packages: "load 1",
		},
		"a broken one beside others": {
			files: ssisFiles{"load.dtsx": load, "x.ispac": project("East")[:100]}, packages: "load 1, x.ispac 1",
		},
	})

	cut := runWaves(t, ssisFiles{"x.ispac": project("East")[:100]}, "x.ispac")
	if cut.status != 2 || !strings.Contains(cut.stderr, "export the project again") {
		t.Errorf("got %+v", cut)
	}
}

func TestWavesUnzipsNoMoreThanTheLimit(t *testing.T) {
	t.Parallel()
	content := dtsx(dtsxSQL("DELETE t"))

	var file strings.Builder
	archive := zip.NewWriter(&file)
	need(need(archive.Create("good.dtsx")).Write([]byte(content)))
	for name, size := range map[string]uint64{"large.dtsx": 64<<20 + 1, "understated.dtsx": 10} {
		header := &zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: size}
		need(need(archive.CreateRaw(header)).Write([]byte(content)))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}

	all := planWaves(t, ssisFiles{"x.ispac": file.String()}, "x.ispac").Packages
	if all[0].Error != "" || !strings.Contains(all[1].Error, "64 MiB") || all[2].Error == "" {
		t.Errorf("got %+v", all)
	}
}

func TestWavesReadsConsumersAsPeopleWriteThem(t *testing.T) {
	testtool.Slow(t, "it runs a command for each of many estates")
	t.Parallel()
	files := ssisFiles{
		"lines.dtsx": dtsx(dtsxSQL("DELETE dw.[Order Lines]")),
		"sales.dtsx": dtsx(dtsxSQL("DELETE dw.Sales")),
	}
	const (
		sales = "lines unread, sales 1"
		both  = "lines 1, sales 1"
	)

	cases := map[string]wavesCase{}
	for text, want := range map[string]string{
		"dw.Sales,daily report":                sales,
		"dw.Sales # finance, dw.Order Lines":   sales,
		"dw.Sales -- finance":                  sales,
		"dw.Sales\tfinance":                    sales,
		"daily report;dw.Sales":                sales,
		"table,report\r\n\"dw.Sales\",\"a,b\"": sales,
		`"""dw"".""Sales""",x`:                 sales,
		"# used\n\n[DW] . [sales];;":           sales,
		"report,table\nweekly,dw.Sales":        sales,
		"dw.Sales, dw.Order Lines":             both,
		"dw.[Order Lines]|dw.Sales":            both,
		"dw.*":                                 both,
		"dw.Sales,rpt.Lines":                   "lines 1?, sales 1",
	} {
		used := ssisFiles{"used.txt": text}
		cases[text] = wavesCase{files: files.with(used), flags: "--consumers used.txt", packages: want}
	}
	checkWaves(t, cases)
}

func TestWavesRefusesWhatItCannotUnderstand(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ flag, file, want string }{
		{
			flag: "--consumers", file: "dw.Sales\ndw.Sales for finance",
			want: `file:2: "dw.Sales for finance" is no table`,
		},
		{flag: "--consumers", file: "schema,table\ndw,Sales", want: "write schema.table in one"},
		{flag: "--consumers", file: "# none", want: "names no table"},
		{flag: "--lineage", file: "view,table\na,b", want: "start with the line object,reads,writes,calls"},
		{flag: "--lineage", file: "object,reads,write\na,b,c", want: `did you mean "writes"?`},
		{flag: "--lineage", file: "object,reads\na,b c", want: "put a comma between two names"},
		{flag: "--lineage", file: "object,reads\n,b", want: "is not one name"},
		{flag: "--lineage", file: "object,reads\nsale.dtsx,b", want: `did you mean "sales.dtsx"?`},
		{flag: "--server-alias", want: "write ALIAS=SERVER"},
	} {
		files := ssisFiles{"sales.dtsx": dtsx(dtsxSQL("DELETE dw.Sales")), "file": c.file}
		run := runWaves(t, files, ".", c.flag, "file")
		if run.status != 2 || !strings.Contains(run.stderr, c.want) {
			t.Errorf("%s %q: exit status %d and %q, want %q", c.flag, c.file, run.status, run.stderr, c.want)
		}
	}
}
