// The rule: two tables, or two packages, are the same if and only if they are in the same place, however that place is
// spelled. Of a connection string, only the names of the server and the database are ever shown.

package main

import (
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestWavesTellsTablesApart(t *testing.T) {
	testtool.Slow(t, "it runs a command for each of many estates")
	t.Parallel()
	// pair has a package that writes dbo.t, and one that reads a table on another connection.
	pair := func(writerConnection, readerConnection, query string) ssisFiles {
		return ssisFiles{
			"read.dtsx":  dtsx(conmgr("r", readerConnection), dtsxSQLOn("r", query)),
			"write.dtsx": dtsx(conmgr("w", writerConnection), dtsxSQLOn("w", "DELETE t")),
		}
	}
	same := func(files ssisFiles) wavesCase {
		return wavesCase{files: files, packages: "read 2, write 1", tables: "dbo.t"}
	}
	apart := func(files ssisFiles, tables string) wavesCase {
		return wavesCase{files: files, packages: "read 1, write 1", tables: tables}
	}
	const (
		dw    = "Data Source=sql1;Initial Catalog=DW"
		erp   = "Data Source=sql1;Initial Catalog=Erp"
		query = "SELECT * FROM t"
	)
	aliased := same(pair(dw, erp, "SELECT * FROM link.DW.dbo.t"))
	aliased.flags = "--server-alias LINK=sql1"

	checkWaves(t, map[string]wavesCase{
		"other keys and case":       same(pair(dw, `Driver={SQL Server};SERVER=tcp:SQL1,1433;Database={dw}`, query)),
		"a domain":                  same(pair(dw, `Server=sql1.example.com;Database="DW"`, query)),
		"this machine":              same(pair(`Server=.\a;Database=DW`, `Server=(local)\A;Database=DW`, query)),
		"three parts":               same(pair(dw, erp, "SELECT * FROM dw..t")),
		"four parts":                same(pair(dw, "Server=other;Database=x", "SELECT * FROM [SQL1].DW.dbo.t")),
		"USE leads there":           same(pair(dw, erp, "USE DW; SELECT * FROM t")),
		"no database is named":      same(pair(dw, "Server=sql1", query)),
		"a linked server, an alias": aliased,

		"two databases":   apart(pair(dw, erp, query), "DW.dbo.t Erp.dbo.t"),
		"two servers":     apart(pair(dw, "Server=sql2;Database=DW", query), "sql1.DW.dbo.t sql2.DW.dbo.t"),
		"two instances":   apart(pair(dw, `Server=sql1\b;Database=DW`, query), `sql1.DW.dbo.t sql1\b.DW.dbo.t`),
		"USE leads away":  apart(pair(dw, dw, "USE Erp\nGO\nSELECT * FROM t"), "DW.dbo.t Erp.dbo.t"),
		"a linked server": apart(pair(dw, dw, "SELECT * FROM link.DW.dbo.t"), "link.DW.dbo.t sql1.DW.dbo.t"),
		"two domains": apart(pair("Server=s.east.example;Database=DW", "Server=s.west.example;Database=DW", query),
			"[s.east.example].DW.dbo.t [s.west.example].DW.dbo.t"),

		"a data flow between two connections of a project": {
			files: ssisFiles{
				"dw.conmgr":  conmgr("dw", dw),
				"erp.conmgr": conmgr("erp", erp),
				"copy.dtsx": dtsx(dtsxTask("Pipeline",
					dtsxComponent("Source", "erp", "t"), dtsxComponent("Destination", "dw", "t"))),
				"fix.dtsx": dtsx(dtsxSQLOn("dw", "INSERT t SELECT * FROM t")),
			},
			packages: "copy 1, fix 2", tables: "DW.dbo.t Erp.dbo.t",
		},
		"three parts on no known connection": {
			files: ssisFiles{
				"a.dtsx": dtsx(dtsxSQL("INSERT Stage..t SELECT * FROM Erp..t")),
				"b.dtsx": dtsx(dtsxSQL("INSERT DW..t SELECT * FROM Stage..t")),
			},
			packages: "a 1, b 2", tables: "DW.dbo.t Erp.dbo.t Stage.dbo.t",
		},
		"a copy from a named database to an unknown one": {
			files:    ssisFiles{"a.dtsx": dtsx(dtsxSQL("INSERT t SELECT * FROM Erp..t"))},
			packages: "a 1", tables: "Erp.dbo.t dbo.t",
		},
		"a consumer names a database": {
			files: ssisFiles{
				"used.txt": "DW.dbo.t",
				"a.dtsx":   dtsx(dtsxSQL("DELETE DW..t")),
				"b.dtsx":   dtsx(dtsxSQL("DELETE Old..t")),
			},
			flags: "--consumers used.txt", packages: "a 1, b unread",
		},
	})

	wantWords(t, runWaves(t, pair(dw, erp, "SELECT * FROM link.DW.dbo.t"), ".").stderr, "--server-alias", "link=sql1")
}

func TestWavesFollowsParametersToADatabase(t *testing.T) {
	t.Parallel()
	const parameter = `<DTS:PackageParameter DTS:ObjectName="Db">` +
		`<DTS:Property DTS:Name="ParameterValue">East</DTS:Property>
		</DTS:PackageParameter>`
	files := ssisFiles{
		"load.dtsx": dtsx(parameter, dtsxSQLOn("c", "DELETE t"),
			conmgr("c", "Server=s;Database=Stale", dtsxExpression("InitialCatalog", `"DW" + @[$Package::Db]`))),
		"east.dtsx": dtsx(dtsxSQL("SELECT * FROM DWEast..t")),
		"west.dtsx": dtsx(dtsxSQL("SELECT * FROM DWWest..t")),
	}
	master := dtsx(dtsxCall("load.dtsx",
		"<ParameterAssignment><ParameterName>Db</ParameterName></ParameterAssignment>"))
	loop := dtsx(dtsxSQLOn("c", "DELETE t"),
		`<DTS:Variable DTS:ObjectName="Db"><DTS:VariableValue>DWEast</DTS:VariableValue></DTS:Variable>`,
		`<DTS:ForEachVariableMapping DTS:VariableName="User::Db"/>`,
		conmgr("c", "Server=s;Database=DWEast",
			dtsxExpression("ConnectionString", `"Server=s;Database=" + @[User::Db]`)))

	checkWaves(t, map[string]wavesCase{
		"its saved value": {files: files, packages: "east 2, load 1, west 1"},
		"a caller sets it": {
			files: files.with(ssisFiles{"master.dtsx": master}), packages: "east 2, load 1, master 2, west 2",
		},
		"a loop sets it": {files: files.with(ssisFiles{"load.dtsx": loop}), packages: "east 2, load 1, west 2"},
	})
}

func TestWavesTellsCopiesApart(t *testing.T) {
	testtool.Slow(t, "it runs a command for each of many estates")
	t.Parallel()
	load := dtsx(dtsxSQLOn("dw", "DELETE t"))
	// twice has the files in the folders a and b, each with its own content of one more.
	twice := func(shared ssisFiles, name, inA, inB string) ssisFiles {
		files := ssisFiles{"a/" + name: inA, "b/" + name: inB}
		for path, content := range shared {
			files["a/"+path] = content
			files["b/"+path] = content
		}
		return files
	}
	connected := func(inA, inB string) ssisFiles {
		return twice(ssisFiles{"load.dtsx": load}, "dw.conmgr", conmgr("dw", inA), conmgr("dw", inB))
	}
	const (
		east      = "Server=s;Database=East"
		west      = "Server=s;Database=West"
		bothLive  = "a/load 1, b/load 1"
		duplicate = "a/load 1, b/load = a/load"
	)

	byParameter := ssisFiles{
		"load.dtsx": load,
		"dw.conmgr": conmgr("dw", east, dtsxExpression("ConnectionString", "@[$Project::Dw]")),
	}
	bound := ssisFiles{"load.dtsx": dtsx(dtsxTask("ExecuteSQLTask",
		`<S:SqlTaskData S:SqlStatementSource="DELETE t WHERE c = ?">
		<S:ParameterBinding S:DtsVariableName="$Project::C"/></S:SqlTaskData>`))}
	sensitive := `<Parameters><Parameter Name="Dw"><Property Name="Sensitive">1</Property></Parameter></Parameters>`
	configured := ssisFiles{"load.dtsx": dtsx(conmgr("dw", east), dtsxSQLOn("dw", "DELETE t"),
		`<DTS:Configuration DTS:ConfigurationString="D:\etl\dw.dtsConfig"/>`)}
	configuration := func(value string) string {
		return `<DTSConfiguration><Configuration Path="\Package.Connections[dw].Properties[ConnectionString]">` +
			`<ConfiguredValue>` + value + `</ConfiguredValue></Configuration></DTSConfiguration>`
	}
	callers := twice(ssisFiles{"mid.dtsx": dtsx(dtsxCall("load.dtsx")), "top.dtsx": dtsx(dtsxCall("mid.dtsx"))},
		"notes", "", "")
	byName := dtsx(dtsxTask("ExecuteSQLTask",
		dtsxExpression("SqlStatementSource", "@[System::PackageName]"), "<S:SqlTaskData/>"))

	checkWaves(t, map[string]wavesCase{
		"another database": {files: connected(east, west), packages: bothLive, tables: "East.dbo.t West.dbo.t"},
		"another server":   {files: connected(east, "Server=s2;Database=East"), packages: bothLive},
		"another spelling": {
			files: connected(east, "Data Source=S;Initial Catalog=east;Password=x"), packages: duplicate,
		},
		"a connection that it does not use": {
			files: connected(east, east).with(ssisFiles{
				"a/x.conmgr": conmgr("x", east),
				"b/x.conmgr": conmgr("x", west),
			}),
			packages: duplicate,
		},
		"a connection that cannot be read": {
			files: connected(east, east).with(ssisFiles{"b/dw.conmgr": "<EncryptedData/>"}), packages: bothLive,
		},
		"a copy without its connection": {
			files:    ssisFiles{"a/load.dtsx": load, "b/load.dtsx": load, "b/dw.conmgr": conmgr("dw", east)},
			packages: "a/load = b/load, b/load 1",
		},
		"a copy without its connection, which may be either": {
			files: connected(east, west).with(ssisFiles{"c/load.dtsx": load}), packages: bothLive + ", c/load 1",
		},
		"a parameter for the connection": {
			files:    twice(byParameter, "Project.params", projectParams("Dw", east), projectParams("Dw", west)),
			packages: bothLive, tables: "East.dbo.t West.dbo.t",
		},
		"a hidden parameter": {files: twice(byParameter, "Project.params", sensitive, sensitive), packages: bothLive},
		"a parameter for the SQL": {
			files: twice(bound, "Project.params", projectParams("C", "1"), projectParams("C", "2")), packages: bothLive,
		},
		"a parameter that it does not use": {
			files:    twice(bound, "Project.params", projectParams("X", "1"), projectParams("X", "2")),
			packages: duplicate,
		},
		"a configuration file": {
			files:    twice(configured, "dw.dtsConfig", configuration(east), configuration(west)),
			packages: bothLive, tables: "East.dbo.t West.dbo.t",
		},
		"a configuration that is not there": {files: twice(configured, "notes", "", ""), packages: bothLive},
		"callers of different packages": {
			files:    connected(east, west).with(callers),
			packages: "a/load 1, a/mid 2, a/top 3, b/load 1, b/mid 2, b/top 3",
		},
		"callers of copies": {
			files:    connected(east, east).with(callers),
			packages: "a/load 1, a/mid 2, a/top 3, b/load = a/load, b/mid = a/mid, b/top = a/top",
		},
		"the first caller lacks its package": {
			files: ssisFiles{
				"a/top.dtsx":  dtsx(dtsxCall("load.dtsx")),
				"b/top.dtsx":  dtsx(dtsxCall("load.dtsx")),
				"b/load.dtsx": load,
			},
			packages: "a/top 1, b/load 1, b/top 2",
		},
		"its name decides what it does": {
			files:    ssisFiles{"a.dtsx": byName, "b.dtsx": strings.Replace(byName, `"p"`, `"q"`, 1)},
			packages: "a 1, b 1",
		},
		"a call names the folder": {
			files: connected(east, west).with(ssisFiles{"a/top.dtsx": dtsx(dtsxCallByPath(`D:\etl\B\load.dtsx`))}),
			flags: "--entry a/top", packages: "a/load unreached, a/top 2, b/load 1",
		},
		"a call may mean either": {
			files: connected(east, west).with(ssisFiles{"top.dtsx": dtsx(dtsxCallByPath(`D:\etl\load.dtsx`))}),
			flags: "--entry top", packages: "a/load 1?, b/load 1?, top 1",
		},
	})
}

func TestWavesShowsNoPassword(t *testing.T) {
	t.Parallel()
	files := ssisFiles{
		"Project.params": projectParams("Dw", "Server=s;Database=Shown;Password=hunter2"),
		"p.conmgr":       conmgr("p", "", dtsxExpression("ConnectionString", "@[$Project::Dw]")),
		"broken.conmgr":  `<a b="Password=&hunter2;"/>`,
		"p.dtsx": dtsx(dtsxSQLOn("p", "DELETE t"), dtsxSQLOn("Server=s;Pwd=hunter2", "DELETE t"),
			dtsxSQL("SELECT * FROM OPENROWSET('x', 'Server=s;Pwd=hunter2', 'q')"),
			dtsxTask("ExecuteProcess", `<ExecuteProcessData Executable="dtexec" Arguments="/De hunter2"/>`)),
		"q.dtsx": dtsx(dtsxCallByPath("Server=s;Password=hunter2")),
	}
	for i, text := range []string{
		"Data Source=a;Initial Catalog=A;User ID=u;Password=hunter2",
		`Server=b;Database=B;Password="x;Database=hunter2"`,
		`Server=c;Database=C;Password='x'';Server=hunter2`,
		"Server=d;Database=D;PWD={x}};Database=hunter2}",
		"Server=e;Database=E Password=hunter2",
		"Data Source=u/hunter2@f;Database=A",
		"Server=postgres://u:hunter2@g/db;Database=A",
		`Server=h;Extended Properties="UID=u;PWD=x;Database=hunter2"`,
	} {
		name := string(rune('a' + i))
		files[name+".dtsx"] = dtsx(conmgr(name, text), dtsxSQLOn(name, "INSERT t SELECT * FROM u"))
	}

	for _, format := range []string{"table", "json"} {
		run := runWaves(t, files.with(ssisFiles{"x.ispac": ispac(files)}), ".", "--format", format)
		wantWords(t, run.stdout, "Shown.dbo.t", "B.dbo.t")
		if all := run.stdout + run.stderr + run.page; strings.Contains(all, "hunter2") || run.page == "" {
			t.Errorf("a password is shown, or there is no page:\n%s", all)
		}
	}
}
