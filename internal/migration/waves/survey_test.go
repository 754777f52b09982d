package waves_test

import (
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

func pack(body ...string) string {
	return `<?xml version="1.0"?><DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" xmlns:S="s" DTS:ObjectName="p" DTS:VersionBuild="1">` + strings.Join(body, "") + `</DTS:Executable>`
}

func task(typ, attributes string, body ...string) string {
	return fmt.Sprintf(`<DTS:Executables><DTS:Executable DTS:ExecutableType=%q DTS:ObjectName="task" %s>%s</DTS:Executable></DTS:Executables>`, typ, attributes, strings.Join(body, ""))
}

func sql(text string, more ...string) string {
	return task("Microsoft.ExecuteSQLTask", "", `<DTS:ObjectData><S:SqlTaskData S:SqlStatementSource="`+html.EscapeString(text)+`" `+strings.Join(more, " ")+`/></DTS:ObjectData>`)
}

const fromVariable = `S:SqlStmtSourceType="Variable"`

func variable(value, attributes string) string {
	return fmt.Sprintf(`<DTS:Variables><DTS:Variable DTS:Namespace="User" DTS:ObjectName="v" %s><DTS:VariableValue>%s</DTS:VariableValue></DTS:Variable></DTS:Variables>`, attributes, value)
}

func component(class string, properties ...string) string {
	var text strings.Builder
	for pair := range slices.Chunk(properties, 2) {
		fmt.Fprintf(&text, `<property name=%q>%s</property>`, pair[0], pair[1])
	}
	return fmt.Sprintf(`<DTS:ObjectData><pipeline><components><component name="c" componentClassID=%q><properties>%s</properties></component></components></pipeline></DTS:ObjectData>`, class, &text)
}

func flow(body ...string) string { return task("Microsoft.Pipeline", "", body...) }

func call(name string) string {
	return task("Microsoft.ExecutePackageTask", "", `<ExecutePackageTask><UseProjectReference>True</UseProjectReference><PackageName>`+name+`.dtsx</PackageName></ExecutePackageTask>`)
}

func surveyOf(t *testing.T, options waves.Options, files map[string]string) *waves.Result {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name+".dtsx")
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	options.Progress = func(int, int) {}
	result, err := waves.Survey(t.Context(), folder, options)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := json.Marshal(result); strings.Contains(string(text), "secret") {
		t.Errorf("a connection string is shown: %s", text)
	}
	return result
}

func consumersFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "consumers.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhatAPackageDoes(t *testing.T) {
	stale := []string{"OpenRowset", "[s].[rowset]", "OpenRowsetVariable", "User::v", "SqlCommand", "select * from s.command", "SqlCommandVariable", "User::v"}
	mode := func(class, mode string) string { return flow(component(class, append(stale, "AccessMode", mode)...)) }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(pack(sql("delete ş")), `"1.0"`, `"1.0" encoding="utf-16"`, 1))
	byConnection := `<DTS:ConnectionManager DTS:DTSID="{1}"><DTS:ObjectData><DTS:ConnectionManager DTS:ConnectionString="\\secret\etl\Child.dtsx"/></DTS:ObjectData></DTS:ConnectionManager>` +
		task("Microsoft.ExecutePackageTask", "", `<ExecutePackageTask><Connection>{1}</Connection></ExecutePackageTask>`)
	const format3 = `<DTS:Variable><DTS:Property DTS:Name="ObjectName">v</DTS:Property><DTS:Property DTS:Name="Namespace">User</DTS:Property><DTS:VariableValue>old</DTS:VariableValue></DTS:Variable>
		<DTS:Executable DTS:ExecutableType="STOCK:SEQUENCE"><DTS:Property DTS:Name="Disabled">-1</DTS:Property>`

	// Each answer reads "reads writes calls, and how many things are unknown".
	for text, want := range map[string]string{
		pack(variable("s.variable", ""), mode("Microsoft.OLEDBSource", "0"), mode("Microsoft.OLEDBDestination", "4")):                                                       "[s.rowset] [s.variable] [] 0",
		pack(variable("select 1 from s.variable", ""), mode("DTSAdapter.OleDbSource.2", "3"), mode("Microsoft.OLEDBDestination", "2")):                                      "[s.variable] [s.command] [] 0",
		pack(flow(component("Microsoft.Lookup", "SqlCommand", "select 1 from a"), component("Microsoft.Lookup", "SqlCommand", "select 1 from b", "ConnectionType", "1"))):   "[dbo.a] [] [] 0",
		pack(flow(component("Microsoft.OLEDBCommand", "SqlCommand", "update a set b = ?"), component("Microsoft.ADONETDestination", "TableOrViewName", `"s"."n"`))):         "[] [dbo.a s.n] [] 0",
		pack(flow(`<DTS:PropertyExpression DTS:Name="[c].[SqlCommand]">"secret"</DTS:PropertyExpression>`, component("Microsoft.Lookup", "SqlCommand", "select 1 from a"))): "[] [] [] 1",
		pack(variable("delete far", ""), task("STOCK:SEQUENCE", "", variable("delete near", ""), sql("User::v", fromVariable))):                                             "[] [dbo.near] [] 0",
		pack(variable("delete a", `DTS:EvaluateAsExpression="True"`), sql("User::v", fromVariable), sql("$Package::p", fromVariable)):                                       "[] [] [] 2",
		pack(variable("delete a", ""), task("STOCK:FOREACHLOOP", "", `<DTS:ForEachVariableMapping DTS:VariableName="User::v"/>`, sql("User::v", fromVariable))):             "[] [] [] 1",
		pack(task("STOCK:SEQUENCE", `DTS:Disabled="True"`, sql("delete a")), `<DTS:EventHandler>`, sql("insert errors values (?)"), `</DTS:EventHandler>`):                  "[] [dbo.errors] [] 0",
		pack(format3, sql("delete a"), `</DTS:Executable>`, mode("{5A0B62E8-D91D-49F5-94A5-7BE58DE508F0}", "1")):                                                            "[] [dbo.old] [] 0",
		pack(sql("exec p"), task("Microsoft.ScriptTask", ""), task("Microsoft.SendMailTask", ""), call("gone")):                                                             "[] [] [gone.dtsx] 3",
		pack(byConnection): "[] [] [far/child.dtsx] 0",
		wide:               "[] [dbo.ş] [] 0",
	} {
		p := surveyOf(t, waves.Options{}, map[string]string{"a": text, "far/child": pack()}).Packages[0]
		if got := fmt.Sprint(p.Reads, p.Writes, p.Calls, len(p.Unknown)); got != want {
			t.Errorf("%s\n got %s %q\nwant %s", text, got, p.Unknown, want)
		}
	}
}

func TestStatusesAndWaves(t *testing.T) {
	stage := pack(sql("insert Stage select * from source"))
	result := surveyOf(t, waves.Options{Entries: []string{"./master.dtsx"}, Consumers: consumersFile(t, "dbo.REPORT")}, map[string]string{
		"master": pack(call("stage2"), call("ping"), call("pong"), call("report"), call("spare"), call("hidden"), call("feeder")),
		"stage":  stage, "stage2": strings.NewReplacer(`"p"`, `"copy"`, `"1">`, `"2">`).Replace(stage),
		"ping": pack(sql("insert ping select * from STAGE, pong")), "pong": pack(sql("insert pong select * from ping")),
		"report": pack(sql("insert report select * from pong")), "spare": pack(sql("insert spare select * from report")),
		"feeder": pack(sql("delete fed")), "hidden": pack(sql("select * from fed; exec p")),
		"alone": pack(sql("insert report select * from spare")), "off": pack(task("STOCK:SEQUENCE", "", task("x", `DTS:Disabled="True"`))),
	})
	var got []string
	for _, p := range result.Packages {
		got = append(got, fmt.Sprint(strings.TrimSuffix(p.Path, ".dtsx"), " ", p.Status, p.DuplicateOf, " ", p.Wave))
	}
	want := "alone unreached 0, feeder live 1, hidden live 2, master live 5, off empty 0, ping live 2, pong live 2, report live 3, spare live 4, stage live 1, stage2 duplicatestage.dtsx 0"
	if strings.Join(got, ", ") != want || fmt.Sprint(result.Waves[1].Tables) != "[dbo.ping dbo.pong]" {
		t.Errorf("got %q and %v", got, result.Waves)
	}
}

func TestOneBadPackageLeavesTheOthers(t *testing.T) {
	for text, want := range map[string]string{
		pack(`<a b="Password=&secret;"/>`): "line 1: its XML is broken",
		pack(sql("delete a"))[:200]:        "cut off",
		`<EncryptedData Salt="x"/>`:        "encrypted",
		"":                                 "no SSIS package",
		pack(strings.Repeat("<a>", 300)):   "256 levels",
	} {
		result := surveyOf(t, waves.Options{Consumers: consumersFile(t, "dbo.x")}, map[string]string{"bad": text, "good": pack(sql("delete x"))})
		if bad := result.Packages[0]; !strings.Contains(bad.Error, want) || bad.Status != waves.Live || len(result.Packages[1].Writes) != 1 {
			t.Errorf("got %+v, want %q", bad, want)
		}
	}
}

func TestACopyThatCallsOtherPackagesIsNone(t *testing.T) {
	master := pack(call("load"))
	all := surveyOf(t, waves.Options{}, map[string]string{"a/m": master, "a/load": pack(sql("delete a")), "b/m": master, "b/load": pack(sql("delete b")), "c/m": master}).Packages
	if all[3].Status != waves.Live || all[4].DuplicateOf != "a/m.dtsx" {
		t.Errorf("got %+v and %+v", all[3], all[4])
	}
}
