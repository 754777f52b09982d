// The rule: waves never says that a package need not move while something that it cannot see may need it.

package main

import (
	"fmt"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestWavesKeepsWhatMayBeRead(t *testing.T) {
	testtool.Slow(t, "it runs a command for each of many estates")
	t.Parallel()
	const flags = "--consumers used.txt --source src.*"
	const withLineage = flags + " --lineage lineage.csv"

	// Nothing is known to read what spare and stage write. Each case adds fact, which writes the consumers' table.
	estate := ssisFiles{
		"used.txt":   "dw.Fact",
		"spare.dtsx": dtsx(dtsxSQL("INSERT stg.Spare SELECT * FROM src.Spare")),
		"stage.dtsx": dtsx(dtsxSQL("INSERT stg.Orders SELECT * FROM src.Orders")),
	}
	fact := func(tasks ...string) ssisFiles {
		tasks = append(tasks, dtsxSQL("INSERT dw.Fact SELECT * FROM src.Days"))
		return estate.with(ssisFiles{"fact.dtsx": dtsx(tasks...)})
	}
	described := func(files ssisFiles, rows string) ssisFiles {
		return files.with(ssisFiles{"lineage.csv": "object,reads,writes,calls\n" + rows})
	}
	catalog := fact(dtsxSQL("SELECT * FROM sys.tables"))
	view := fact(dtsxSQL("SELECT * FROM rpt.Clean"))
	procedure := fact(dtsxSQL("EXEC dw.Build"))
	script := fact(dtsxTask("ScriptTask"))

	const (
		bothUnread  = "fact 1, spare unread, stage unread"
		bothInDoubt = "fact 1, spare 1?, stage 1?"
		stageNeeded = "fact 2, spare unread, stage 1"
		// stageBeside has stage needed, but not by fact.
		stageBeside = "fact 1, spare unread, stage 1"
	)
	checkWaves(t, map[string]wavesCase{
		"all is known":           {files: fact(), flags: flags, packages: bothUnread},
		"a source may be a view": {files: fact(), flags: "--consumers used.txt", packages: bothInDoubt},
		"the catalog is no view": {files: catalog, flags: flags, packages: bothUnread},
		"a view":                 {files: view, flags: flags, packages: bothInDoubt},
		"a procedure":            {files: procedure, flags: flags, packages: bothInDoubt},
		"a script":               {files: script, flags: flags, packages: bothInDoubt},
		"a function":             {files: fact(dtsxSQL("SELECT dbo.Rate(1)")), flags: flags, packages: bothInDoubt},
		"dynamic SQL":            {files: fact(dtsxSQL("EXEC (@sql)")), flags: flags, packages: bothInDoubt},
		"a missing package":      {files: fact(dtsxCall("gone.dtsx")), flags: flags, packages: bothInDoubt},
		"a consumer reads a view": {
			files: fact().with(ssisFiles{"used.txt": "dw.Fact\nrpt.Clean"}), flags: flags, packages: bothInDoubt,
		},
		"a broken package": {
			files: fact().with(ssisFiles{"z.dtsx": "<cut"}), flags: flags, packages: bothInDoubt + ", z 1",
		},
		"a file that is written hides no read": {
			files: fact(dtsxTask("Pipeline", `<component componentClassID="Microsoft.FlatFileDestination"/>`)),
			flags: flags, packages: bothUnread,
		},
		"a merge passes on old rows": {
			files: fact(dtsxSQL("MERGE stg.Orders USING src.New ON 1=1 " +
				"WHEN MATCHED THEN DELETE OUTPUT deleted.* INTO dw.Fact;")),
			flags: flags, packages: stageNeeded,
		},

		"the file does not say what a procedure writes": {
			files: procedure.with(ssisFiles{"used.txt": "stg.Orders", "lineage.csv": "object,reads\ndw.Build,src.New"}),
			flags: withLineage, packages: stageBeside,
		},
		"a view of a view is described": {
			files: described(view, "rpt.Clean,rpt.Inner,,\nRPT.inner,\"stg.Orders, rpt.Clean\",NULL,"),
			flags: withLineage, packages: stageNeeded,
		},
		"a view is described, but not its inner view": {
			files: described(view, "rpt.Clean,rpt.Inner,,"), flags: withLineage, packages: bothInDoubt,
		},
		"a consumer's view is described": {
			files: described(fact(), "rpt.Clean,stg.Orders,,").with(ssisFiles{"used.txt": "dw.Fact\nrpt.Clean"}),
			flags: withLineage, packages: stageBeside,
		},
		"a procedure is described": {
			files: described(procedure, "dw.Build,,,dw.Step\ndw.Step,stg.Orders,dw.Dim,"),
			flags: withLineage, packages: stageNeeded,
		},
		"a procedure is described, but not the one it calls": {
			files: described(procedure, "dw.Build,,,dw.Step"), flags: withLineage, packages: bothInDoubt,
		},
		"a script is described": {
			files: described(script, "fact.dtsx,stg.Orders,,"), flags: withLineage, packages: stageNeeded,
		},
		"a trigger is described": {
			files: described(fact(), "stg.Orders,,dw.Fact,"), flags: withLineage, packages: stageBeside,
		},
		"a write goes through a view": {
			files: described(fact(), "stg.Orders,dw.Fact,,"), flags: withLineage, packages: stageBeside,
		},
	})

	plan := planWaves(t, fact(dtsxSQL("EXEC dw.Build")), ".", "--consumers", "used.txt")
	if got := fmt.Sprint(plan.Hiding, plan.Unwritten); got != "[fact.dtsx] [src.Days]" {
		t.Errorf("the causes of the doubt are %s", got)
	}
}

func TestWavesKeepsWhatDoesMoreThanLoadTables(t *testing.T) {
	t.Parallel()
	other := func(tasks ...string) wavesCase {
		files := ssisFiles{
			"used.txt":   "dw.Fact",
			"fact.dtsx":  dtsx(dtsxSQL("DELETE dw.Fact")),
			"other.dtsx": dtsx(tasks...),
		}
		return wavesCase{files: files, flags: "--consumers used.txt", packages: "fact 1, other 1"}
	}
	unused := dtsxSQL("DELETE dw.Unused")
	alert := other(unused, "<DTS:EventHandler>", dtsxTask("SendMailTask"), "</DTS:EventHandler>")
	alert.packages = "fact 1, other unread"

	checkWaves(t, map[string]wavesCase{
		"it fetches a file": other(unused, dtsxTask("FtpTask")),
		"it moves a file":   other(unused, dtsxTask("FileSystemTask")),
		"it sends mail":     other(unused, dtsxTask("SendMailTask")),
		"it fills a cache":  other(unused, dtsxTask("Pipeline", `<component componentClassID="Microsoft.Cache"/>`)),
		"a report reads its rows": other(unused,
			dtsxTask("Pipeline", `<component componentClassID="Microsoft.DataReaderDestinationAdapter"/>`)),
		"it makes a backup":            other(dtsxSQL("BACKUP DATABASE dw TO DISK = 'b'")),
		"it only tells of its failure": alert,
	})
}

func TestWavesKeepsWhatMayBeCalled(t *testing.T) {
	t.Parallel()
	master := func(packages string, tasks ...string) wavesCase {
		files := ssisFiles{
			"a/load.dtsx":   dtsx(dtsxSQL("DELETE one")),
			"a/master.dtsx": dtsx(tasks...),
			"b/far.dtsx":    dtsx(dtsxSQL("DELETE two")),
		}
		return wavesCase{files: files, flags: "--entry a/master.dtsx", packages: packages}
	}
	const (
		none     = "a/load unreached, a/master 1, b/far unreached"
		project  = "a/load 1?, a/master 1, b/far unreached"
		anywhere = "a/load 1?, a/master 1, b/far 1?"
	)
	chosen := dtsxTask("ExecutePackageTask", dtsxExpression("PackageName", "@[User::Next]"),
		`<ExecutePackageTask><UseProjectReference>True</UseProjectReference></ExecutePackageTask>`)

	described := master("a/load 1, a/master 2, b/far unreached", chosen)
	described.files["lineage.csv"] = "object,reads,writes,calls\na/master.dtsx,,,a/load.dtsx"
	described.flags += " --lineage lineage.csv"

	configured := master("a/load unreached, a/master 1, b/far unreached",
		`<DTS:Configuration DTS:ConfigurationVariable="\Package\task.Properties[Disable]"/>`,
		`<DTS:Executable DTS:ObjectName="task" DTS:Disabled="True" DTS:ExecutableType="Microsoft.FtpTask"/>`)

	checkWaves(t, map[string]wavesCase{
		"a procedure":            master(none, dtsxSQL("EXEC etl.Log")),
		"a program":              master(none, dtsxTask("ExecuteProcess", `<ExecuteProcessData Executable="7z.exe"/>`)),
		"a name from a variable": master(project, chosen),
		"a missing package":      master(project, dtsxCall("gone.dtsx")),
		"dtexec": master(anywhere,
			dtsxTask("ExecuteProcess", `<ExecuteProcessData Executable="DTExec.exe"/>`)),
		"a job": master(anywhere, dtsxSQL("EXEC msdb.dbo.sp_start_job 'night'")),
		"a script": master(anywhere,
			dtsxTask("ScriptTask", "<ProjectItem>app.LoadPackage(path)</ProjectItem>")),
		"the calls are described":        described,
		"a configuration enables a task": configured,
	})

	forgotten := ssisFiles{
		"fact.dtsx":  dtsx(dtsxSQL("INSERT f SELECT * FROM s")),
		"stage.dtsx": dtsx(dtsxSQL("DELETE s")),
	}
	wantWords(t, runWaves(t, forgotten, ".", "--entry", "fact").stderr, "fact.dtsx reads dbo.s", "--entry stage.dtsx")
}

func TestWavesNamesACycleAndLeavesItsTableOut(t *testing.T) {
	t.Parallel()
	logged := func(statement string) string {
		return dtsx(dtsxSQL("SELECT MAX(day) FROM etl.Runs"), dtsxSQL(statement), dtsxSQL("INSERT etl.Runs VALUES (?)"))
	}
	files := ssisFiles{
		"used.txt":   "dw.Fact",
		"dead.dtsx":  logged("INSERT dw.Dead SELECT * FROM src.Old"),
		"fact.dtsx":  logged("INSERT dw.Fact SELECT * FROM a.Stage"),
		"stage.dtsx": logged("INSERT a.Stage SELECT * FROM src.New"),
	}
	const flags = "--consumers used.txt --source src.*"

	checkWaves(t, map[string]wavesCase{
		"with the log": {files: files, flags: flags, packages: "dead 1, fact 1, stage 1"},
		"without the log": {
			files: files, flags: flags + " --ignore-table ETL.*", packages: "dead unread, fact 2, stage 1",
		},
		"a consumer reads the log": {
			files: files.with(ssisFiles{"used.txt": "etl.Runs"}),
			flags: flags + " --ignore-table etl.Runs", packages: "dead 1, fact 2, stage 1",
		},
	})

	const want = "[{[dead.dtsx fact.dtsx stage.dtsx] [etl.Runs a.Stage]}]"
	if got := fmt.Sprint(planWaves(t, files, ".").Cycles); got != want {
		t.Errorf("the cycles are %s, want %s", got, want)
	}
	run := runWaves(t, files, ".")
	wantWords(t, run.stdout, "Cycle 1: 3 packages", "tables: etl.Runs, a.Stage", "--ignore-table")
	wantWords(t, run.page, "Cycle 1: 3 packages", "--ignore-table")
	wantWords(t, runWaves(t, files, ".", "--ignore-table", "Runs").stderr, `did you mean "etl.Runs"?`)
}
