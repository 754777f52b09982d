package waves_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hatbus/hatbus/internal/migration/waves"
)

// These write the parts of a package of format 8.

func dtsx(body ...string) string {
	return `<?xml version="1.0"?><DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" xmlns:S="s"
		DTS:ObjectName="p" DTS:VersionBuild="1">` + strings.Join(body, "") + `</DTS:Executable>`
}

func task(kind, attributes string, body ...string) string {
	return fmt.Sprintf(`<DTS:Executables>
		<DTS:Executable DTS:ExecutableType=%q DTS:ObjectName="task" %s>%s</DTS:Executable>
		</DTS:Executables>`, kind, attributes, strings.Join(body, ""))
}

func sql(text string, attributes ...string) string {
	data := `<DTS:ObjectData><S:SqlTaskData S:SqlStatementSource="` + html.EscapeString(text) + `" ` +
		strings.Join(attributes, " ") + `/></DTS:ObjectData>`
	return task("Microsoft.ExecuteSQLTask", "", data)
}

const (
	fromVariable = `S:SqlStmtSourceType="Variable"`
	disabled     = `DTS:Disabled="True"`
)

// variable declares User::v.
func variable(value, attributes string) string {
	return fmt.Sprintf(`<DTS:Variables><DTS:Variable DTS:Namespace="User" DTS:ObjectName="v" %s>
		<DTS:VariableValue>%s</DTS:VariableValue></DTS:Variable></DTS:Variables>`, attributes, value)
}

// component takes its properties as names and values in turn.
func component(class string, properties ...string) string {
	var text strings.Builder
	for pair := range slices.Chunk(properties, 2) {
		fmt.Fprintf(&text, `<property name=%q>%s</property>`, pair[0], pair[1])
	}
	return fmt.Sprintf(`<DTS:ObjectData><pipeline><components>
		<component name="c" componentClassID=%q><properties>%s</properties></component>
		</components></pipeline></DTS:ObjectData>`, class, &text)
}

func flow(body ...string) string { return task("Microsoft.Pipeline", "", body...) }

// oleDBFlow has a component with a value in every property, of which its access mode chooses one.
func oleDBFlow(class, accessMode string) string {
	return flow(component(class,
		"AccessMode", accessMode,
		"OpenRowset", "[s].[rowset]",
		"OpenRowsetVariable", "User::v",
		"SqlCommand", "select * from s.command",
		"SqlCommandVariable", "User::v",
	))
}

func call(name string) string {
	return task("Microsoft.ExecutePackageTask", "", `<ExecutePackageTask>
		<UseProjectReference>True</UseProjectReference><PackageName>`+name+`.dtsx</PackageName></ExecutePackageTask>`)
}

func inUTF16(t *testing.T, document string) string {
	t.Helper()
	document = strings.Replace(document, `"1.0"`, `"1.0" encoding="utf-16"`, 1)
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// survey surveys packages by their names without .dtsx. The word "secret" in one must never reach the result.
func survey(t *testing.T, options waves.Options, packages map[string]string) *waves.Result {
	t.Helper()
	folder := t.TempDir()
	for name, text := range packages {
		writeFile(t, filepath.Join(folder, name+".dtsx"), text)
	}

	options.Progress = func(int, int) {}
	result, err := waves.Survey(t.Context(), folder, options)
	if err != nil {
		t.Fatal(err)
	}

	text, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(text), "secret") {
		t.Errorf("a connection string is shown: %s", text)
	}
	return result
}

func consumersFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "consumers.txt")
	writeFile(t, path, text)
	return path
}

func TestWhatAPackageDoes(t *testing.T) {
	type does struct {
		reads, writes, calls string
		unknown              int
	}
	cases := map[string]struct {
		dtsx string
		want does
	}{
		"access modes that name a table": {
			dtsx: dtsx(variable("s.variable", ""),
				oleDBFlow("Microsoft.OLEDBSource", "0"), oleDBFlow("Microsoft.OLEDBDestination", "4")),
			want: does{reads: "s.rowset", writes: "s.variable"},
		},
		"access modes that have SQL": {
			dtsx: dtsx(variable("select 1 from s.variable", ""),
				oleDBFlow("DTSAdapter.OleDbSource.2", "3"), oleDBFlow("Microsoft.OLEDBDestination", "2")),
			want: does{reads: "s.variable", writes: "s.command"},
		},
		"a lookup in a table, and one in a cache": {
			dtsx: dtsx(flow(
				component("Microsoft.Lookup", "SqlCommand", "select 1 from a"),
				component("Microsoft.Lookup", "SqlCommand", "select 1 from b", "ConnectionType", "1"))),
			want: does{reads: "dbo.a"},
		},
		"a command, and an ADO.NET destination": {
			dtsx: dtsx(flow(
				component("Microsoft.OLEDBCommand", "SqlCommand", "update a set b = ?"),
				component("Microsoft.ADONETDestination", "TableOrViewName", `"s"."n"`))),
			want: does{writes: "dbo.a s.n"},
		},
		"an expression sets the SQL": {
			dtsx: dtsx(flow(
				`<DTS:PropertyExpression DTS:Name="[c].[SqlCommand]">"secret"</DTS:PropertyExpression>`,
				component("Microsoft.Lookup", "SqlCommand", "select 1 from a"))),
			want: does{unknown: 1},
		},
		"the nearest variable wins": {
			dtsx: dtsx(variable("delete far", ""),
				task("STOCK:SEQUENCE", "", variable("delete near", ""), sql("User::v", fromVariable))),
			want: does{writes: "dbo.near"},
		},
		"an evaluated variable, and a parameter": {
			dtsx: dtsx(variable("delete a", `DTS:EvaluateAsExpression="True"`),
				sql("User::v", fromVariable), sql("$Package::p", fromVariable)),
			want: does{unknown: 2},
		},
		"a loop sets the variable": {
			dtsx: dtsx(variable("delete a", ""), task("STOCK:FOREACHLOOP", "",
				`<DTS:ForEachVariableMapping DTS:VariableName="User::v"/>`, sql("User::v", fromVariable))),
			want: does{unknown: 1},
		},
		"a disabled container, and an event handler": {
			dtsx: dtsx(task("STOCK:SEQUENCE", disabled, sql("delete a")),
				`<DTS:EventHandler>`, sql("insert errors values (?)"), `</DTS:EventHandler>`),
			want: does{writes: "dbo.errors"},
		},
		"format 3": {
			dtsx: dtsx(
				`<DTS:Variable><DTS:Property DTS:Name="ObjectName">v</DTS:Property>
				<DTS:Property DTS:Name="Namespace">User</DTS:Property>
				<DTS:VariableValue>old</DTS:VariableValue></DTS:Variable>`,
				`<DTS:Executable DTS:ExecutableType="STOCK:SEQUENCE">
				<DTS:Property DTS:Name="Disabled">-1</DTS:Property>`, sql("delete a"), `</DTS:Executable>`,
				oleDBFlow("{5A0B62E8-D91D-49F5-94A5-7BE58DE508F0}", "1")),
			want: does{writes: "dbo.old"},
		},
		"a procedure, a script and a missing package": {
			dtsx: dtsx(sql("exec p"), call("gone"),
				task("Microsoft.ScriptTask", ""), task("Microsoft.SendMailTask", "")),
			want: does{calls: "gone.dtsx", unknown: 3},
		},
		"a call through a connection": {
			dtsx: dtsx(
				`<DTS:ConnectionManager DTS:DTSID="{1}"><DTS:ObjectData>
				<DTS:ConnectionManager DTS:ConnectionString="\\secret\etl\Child.dtsx"/>
				</DTS:ObjectData></DTS:ConnectionManager>`,
				task("Microsoft.ExecutePackageTask", "",
					`<ExecutePackageTask><Connection>{1}</Connection></ExecutePackageTask>`)),
			want: does{calls: "far/child.dtsx"},
		},
		"UTF-16": {dtsx: inUTF16(t, dtsx(sql("delete ş"))), want: does{writes: "dbo.ş"}},
	}

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p := survey(t, waves.Options{}, map[string]string{"a": c.dtsx, "far/child": dtsx()}).Packages[0]
			got := does{
				reads:   strings.Join(p.Reads, " "),
				writes:  strings.Join(p.Writes, " "),
				calls:   strings.Join(p.Calls, " "),
				unknown: len(p.Unknown),
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v; unknown is %q", got, c.want, p.Unknown)
			}
		})
	}
}

func TestStatusesAndWaves(t *testing.T) {
	stage := dtsx(sql("insert Stage select * from source"))
	renameAndRebuild := strings.NewReplacer(`"p"`, `"copy"`, `"1">`, `"2">`)

	options := waves.Options{Entries: []string{"./master.dtsx"}, Consumers: consumersFile(t, "dbo.REPORT")}
	result := survey(t, options, map[string]string{
		"master": dtsx(call("stage2"), call("ping"), call("pong"), call("report"), call("spare"), call("hidden"),
			call("feeder")),
		"stage":  stage,
		"stage2": renameAndRebuild.Replace(stage),
		"ping":   dtsx(sql("insert ping select * from STAGE, pong")),
		"pong":   dtsx(sql("insert pong select * from ping")),
		"report": dtsx(sql("insert report select * from pong")),
		"spare":  dtsx(sql("insert spare select * from report")),
		"feeder": dtsx(sql("delete fed")),
		"hidden": dtsx(sql("select * from fed; exec p")),
		"alone":  dtsx(sql("insert report select * from spare")),
		"off":    dtsx(task("STOCK:SEQUENCE", "", task("x", disabled))),
	})

	var got []string
	for _, p := range result.Packages {
		got = append(got, fmt.Sprint(p.Path, " ", p.Status, " ", cmp.Or(p.DuplicateOf, fmt.Sprint(p.Wave))))
	}
	want := []string{
		"alone.dtsx unreached 0",
		"feeder.dtsx live 1",
		"hidden.dtsx live 2",
		"master.dtsx live 5",
		"off.dtsx empty 0",
		"ping.dtsx live 2",
		"pong.dtsx live 2",
		"report.dtsx live 3",
		"spare.dtsx live 4",
		"stage.dtsx live 1",
		"stage2.dtsx duplicate stage.dtsx",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if tables := result.Waves[1].Tables; !slices.Equal(tables, []string{"dbo.ping", "dbo.pong"}) {
		t.Errorf("the second wave has the tables %q", tables)
	}
}

func TestOneBadPackageLeavesTheOthers(t *testing.T) {
	for want, text := range map[string]string{
		"line 2: its XML is broken": dtsx(`<a b="Password=&secret;"/>`),
		"cut off":                   dtsx(sql("delete a"))[:200],
		"encrypted":                 `<EncryptedData Salt="x"/>`,
		"no SSIS package":           "",
		"256 levels":                dtsx(strings.Repeat("<a>", 300)),
	} {
		options := waves.Options{Consumers: consumersFile(t, "dbo.x")}
		result := survey(t, options, map[string]string{"bad": text, "good": dtsx(sql("delete x"))})

		if bad := result.Packages[0]; !strings.Contains(bad.Error, want) || bad.Status != waves.Live {
			t.Errorf("got %+v, want a live package with the error %q", bad, want)
		}
		if good := result.Packages[1]; len(good.Writes) != 1 {
			t.Errorf("beside the error %q, the good package is %+v", want, good)
		}
	}
}

func TestACopyThatCallsOtherPackagesIsNoDuplicate(t *testing.T) {
	master := dtsx(call("load"))
	result := survey(t, waves.Options{}, map[string]string{
		"a/load":   dtsx(sql("delete a")),
		"a/master": master,
		"b/load":   dtsx(sql("delete b")),
		"b/master": master,
		"c/master": master,
	})

	if callsAnother := result.Packages[3]; callsAnother.Status != waves.Live {
		t.Errorf("got %+v, want it live", callsAnother)
	}
	if callsNothing := result.Packages[4]; callsNothing.DuplicateOf != "a/master.dtsx" {
		t.Errorf("got %+v, want a duplicate of a/master.dtsx", callsNothing)
	}
}
