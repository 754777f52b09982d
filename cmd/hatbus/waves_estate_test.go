package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// ssisFiles is a folder of SSIS projects: the content of each file by its path.
type ssisFiles map[string]string

// with returns the files with some more, or with other contents.
func (files ssisFiles) with(more ssisFiles) ssisFiles {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

// These write the parts of a project of format 8.

func dtsx(parts ...string) string {
	return `<DTS:Executable xmlns:DTS="d" xmlns:S="s" DTS:ObjectName="p" DTS:EnableConfig="True">` +
		strings.Join(parts, "") + `</DTS:Executable>`
}

func dtsxTask(kind string, parts ...string) string {
	return `<DTS:Executable DTS:ObjectName="task" DTS:ExecutableType="Microsoft.` + kind + `">` +
		strings.Join(parts, "") + `</DTS:Executable>`
}

func dtsxSQL(statement string) string {
	return dtsxSQLOn("", statement)
}

func dtsxSQLOn(manager, statement string) string {
	if manager != "" {
		manager = "{" + manager + "}"
	}
	return dtsxTask("ExecuteSQLTask",
		`<S:SqlTaskData S:Connection="`+manager+`" S:SqlStatementSource="`+html.EscapeString(statement)+`"/>`)
}

// dtsxComponent is an OLE DB source or destination.
func dtsxComponent(kind, manager, table string) string {
	return `<component name="` + kind + `" componentClassID="Microsoft.OLEDB` + kind + `">
		<property name="AccessMode">0</property><property name="OpenRowset">` + table + `</property>
		<connection connectionManagerID="{` + manager + `}:external"
			connectionManagerRefId="Project.ConnectionManagers[` + manager + `]"/></component>`
}

func dtsxCall(file string, parts ...string) string {
	return dtsxTask("ExecutePackageTask", `<ExecutePackageTask><UseProjectReference>True</UseProjectReference>`+
		`<PackageName>`+file+`</PackageName>`+strings.Join(parts, "")+`</ExecutePackageTask>`)
}

func dtsxCallByPath(path string) string {
	return conmgr("child", path) +
		dtsxTask("ExecutePackageTask", `<ExecutePackageTask><Connection>{child}</Connection></ExecutePackageTask>`)
}

func dtsxExpression(property, expression string) string {
	return `<DTS:PropertyExpression DTS:Name="` + property + `">` +
		html.EscapeString(expression) + `</DTS:PropertyExpression>`
}

// conmgr is a connection manager, as a file of its own or as a part of a package.
func conmgr(name, connectionString string, parts ...string) string {
	return `<DTS:ConnectionManager xmlns:DTS="d" DTS:ObjectName="` + name + `" DTS:DTSID="{` + name + `}">` +
		strings.Join(parts, "") + `<DTS:ObjectData><DTS:ConnectionManager DTS:ConnectionString="` +
		html.EscapeString(connectionString) + `"/></DTS:ObjectData></DTS:ConnectionManager>`
}

func projectParams(name, value string) string {
	return `<S:Parameters xmlns:S="s"><S:Parameter S:Name="` + name + `"><S:Properties><S:Property S:Name="Value">` +
		html.EscapeString(value) + `</S:Property></S:Properties></S:Parameter></S:Parameters>`
}

func ispac(files ssisFiles) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		need(need(archive.Create(name)).Write([]byte(files[name])))
	}
	if err := archive.Close(); err != nil {
		panic(err)
	}
	return content.String()
}

// wavesRun is what one command printed.
type wavesRun struct {
	stdout, stderr, page string
	status               int
}

// runWaves runs "hatbus waves" in a folder of the files, and has it write a page too.
func runWaves(t *testing.T, files ssisFiles, args ...string) wavesRun {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "hatbus", append([]string{"waves", "--report", "page.html"}, args...)...)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), quickExit)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}

	page, _ := os.ReadFile(filepath.Join(folder, "page.html")) // a refusal writes none
	return wavesRun{
		stdout: stdout.String(),
		stderr: stderr.String(),
		page:   string(page),
		status: cmd.ProcessState.ExitCode(),
	}
}

// wavesPlan is a part of the JSON of waves.
type wavesPlan struct {
	Packages []struct {
		Path, Status, Why, Error string
		DuplicateOf              string `json:"duplicate_of"`
		InDoubt                  bool   `json:"in_doubt"`
		Wave                     int
		Calls                    []string
	}
	Tables []struct{ Name string }
	Cycles []struct{ Packages, Tables []string }

	Checked                     struct{ Unreached, Unread bool }
	Unwritten, Hiding, Warnings []string
}

func planWaves(t *testing.T, files ssisFiles, args ...string) wavesPlan {
	t.Helper()
	run := runWaves(t, files, append(args, "--format", "json")...)

	var plan wavesPlan
	if err := json.Unmarshal([]byte(run.stdout), &plan); err != nil || run.status != 0 {
		t.Fatalf("exit status %d, %v: %s", run.status, err, run.stderr)
	}
	return plan
}

// wavesCase is a folder, with what waves must make of it.
type wavesCase struct {
	files ssisFiles
	flags string
	// packages has each with its wave and a ? if it is in doubt, or with its status, or with = and its original.
	packages string
	// tables is checked if it is set.
	tables string
}

func checkWaves(t *testing.T, cases map[string]wavesCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := planWaves(t, c.files, strings.Fields(". "+c.flags)...)
			if diff := cmp.Diff(c.packages, plan.summary()); diff != "" {
				t.Errorf("packages (-want +got):\n%s\n%+v", diff, plan)
			}

			var tables []string
			for _, table := range plan.Tables {
				tables = append(tables, table.Name)
			}
			if got := strings.Join(tables, " "); c.tables != "" && got != c.tables {
				t.Errorf("the tables are %s, want %s", got, c.tables)
			}
		})
	}
}

func (plan wavesPlan) summary() string {
	var all []string
	for _, p := range plan.Packages {
		outcome := p.Status
		switch {
		case p.InDoubt:
			outcome = fmt.Sprint(p.Wave, "?")
		case p.Status == "live":
			outcome = fmt.Sprint(p.Wave)
		case p.Status == "duplicate":
			outcome = "= " + p.DuplicateOf
		}
		all = append(all, p.Path+" "+outcome)
	}
	return strings.ReplaceAll(strings.Join(all, ", "), ".dtsx", "")
}
