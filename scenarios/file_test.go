package scenarios_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hatbus/hatbus/scenarios"
)

func saveScenario(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const smallest = "calendar: {from: 2026-03-01, to: 2026-03-03}\ntriggers: [{kind: event}]\n"

func withTrigger(trigger string) string {
	return strings.Replace(smallest, "{kind: event}", trigger, 1)
}

// badFiles holds files that the loader refuses. The schema must refuse those whose fault it can see.
var badFiles = []struct {
	text, message string
	schemaSees    bool
}{
	{smallest + "slot: 4", `s.yaml:3:1: a scenario has no key "slot": did you mean "slots"?`, true},
	{smallest + "tasks:\n  - {name: a, retrys: 1}", `s.yaml:4:15: tasks has no key "retrys": did you mean "retries"?`, true},
	{smallest + "tasks:\n  - {name: a, duration: 5 minutes}", `s.yaml:4:25: duration: "5 minutes" is not a duration: write a number and a unit`, true},
	{smallest + "tasks:\n  - {name: a, duration: 5}", `s.yaml:4:25: duration: "5" is not a duration`, true},
	{smallest + "tasks:\n  - {name: a, duration: {median: 9m, p95: 2m}}", `s.yaml:4:25: duration needs a median above zero and a p95 no lower`, false},
	{smallest + "tasks:\n  - {name: a, fail: 2}", `s.yaml:4:21: fail is 2, but it is a chance`, true},
	{smallest + "tasks:\n  - {name: a, after: [b]}\n  - {name: b, after: [a]}", `s.yaml:5:23: the tasks form a cycle: a after b after a; remove one of these, or write a@-1`, false},
	{smallest + "tasks:\n  - {name: clean}\n  - {name: b, after: [claen]}", `s.yaml:5:23: there is no task "claen": did you mean "clean"?`, false},
	{smallest + "tasks:\n  - {name: a, after: [a@+1]}", `s.yaml:4:23: "a@+1" does not name an earlier period`, false},
	{smallest + "tasks:\n  - {name: a}\n  - {name: a}", `s.yaml:5:12: two tasks are called "a"`, false},
	{smallest + "tasks:\n  - {name: a, reads: [sorce]}", `s.yaml:4:23: there is no source "sorce": did you mean "source"?`, false},
	{smallest + "tasks:\n  - {duration: 1m}", `s.yaml:4:5: a task needs a name`, true},
	{smallest + "tasks: a", `s.yaml:3:8: tasks: "a" does not fit here: it takes a list`, true},
	{smallest + "sources:\n  - arrivals: s.yml", `s.yaml:4:15: open `, false},
	{smallest + "sources:\n  - {arrivals: s.yaml, draw: {}}", `s.yaml: `, true},
	{smallest + "sources:\n  - draw: {chunks: {min: 4, max: 1}}", `s.yaml:4:20: chunks needs a min from 0 and a max no lower`, false},
	{smallest + "slots: 1.5", `s.yaml:3:8: slots: "1.5" is not a whole number`, true},
	{smallest + "slots: -1", `s.yaml:3:8: slots is -1: choose from 0`, true},
	{smallest + "overlap: marge", `s.yaml:3:10: overlap cannot be "marge": did you mean "merge"?`, true},
	{smallest + "version: 2", `s.yaml:3:10: the file has version 2, and this hatbus reads version 1`, true},
	{smallest + "ingest: {method: log}\nwrite: replace", `s.yaml:4:8: write: replace makes no sense with the method log`, false},
	{smallest + "slots: 1\nslots: 2", `s.yaml:4:1: this is not YAML: mapping key "slots" already defined`, false},
	{smallest + "tasks: [{name: a}", `s.yaml:3:8: this is not YAML`, false},
	{smallest + "---\nslots: 1", `s.yaml:4:1: a second document starts here`, false},
	{withTrigger("{kind: evnt}"), `s.yaml:2:19: kind cannot be "evnt": did you mean "event"?`, true},
	{withTrigger("{kind: event, lookback: 1}"), `s.yaml:2:36: lookback belongs to the kind schedule`, true},
	{withTrigger("{kind: sweep}"), `s.yaml:2:12: a sweep needs to know how often it looks`, true},
	{withTrigger("{kind: readiness, until: rows}"), `s.yaml:2:37: until: give the count too, as in {rows: 200}`, true},
	{withTrigger("{kind: readiness, until: {rows: 0}}"), `s.yaml:2:37: until needs a count above zero`, true},
	{withTrigger("{kind: readiness, on_timeout: run}"), `s.yaml:2:42: on_timeout needs a timeout`, true},
	{withTrigger(`{kind: schedule, cron: "61 * * * *"}`), `s.yaml:2:35: "61 * * * *" is not a cron expression`, false},
	{withTrigger(`{kind: schedule, cron: "0 0 30 2 *"}`), `s.yaml:2:35: "0 0 30 2 *" never fires`, false},
	{withTrigger(""), `s.yaml:2:11: the scenario needs a trigger`, true},
	{"triggers: [{kind: event}]", `s.yaml:1:1: the calendar needs from and to`, false},
	{strings.Replace(smallest, "}", ", timezone: Mars}", 1), `s.yaml:1:56: "Mars" is not a time zone`, false},
	{strings.Replace(smallest, "}", ", due: 6pm}", 1), `s.yaml:1:51: "6pm" is not a due time`, true},
	{strings.Replace(smallest, "03-03", "02-01", 1), `s.yaml:1:34: the last period, 2026-02-01, is before the first`, false},
	{"# nothing", `s.yaml: the file is empty`, false},

	{"calendar: {every: hour, from: 1900-01-01, to: 2999-01-01}\ntriggers: [{kind: event}]\ntasks: [{name: a}, {name: b}]", "the limit of 10 million periods × tasks", false},
	{smallest + "sources: [{draw: {chunks: 4000000}}]", "over the limit of 10 million arrivals", false},
	{smallest + "#" + strings.Repeat("x", 16<<20), "larger than the limit of 16 MiB", false},
	{smallest + "tasks: [" + strings.Repeat("a,", 1<<20) + "]", "more than a million lines and values", false},
	{smallest + "name: " + strings.Repeat("[", 5000), "nested more than 32 levels deep", false},
	{smallest + strings.Repeat("k: 1\n", 300), "more than 256 keys", false},
	{aliasBomb(), "with its aliases expanded, the file is past the limit of 16 MiB or a million values", false},
}

func aliasBomb() string {
	text := bytes.NewBufferString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 40 {
		fmt.Fprintf(text, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text.String()
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	for _, c := range badFiles {
		if _, err := scenarios.Load(saveScenario(t, c.text), scenarios.Options{}); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.200s\ngot  %v\nwant %s", c.text, err, c.message)
		}
	}
}

func TestOneScenarioInManySpellings(t *testing.T) {
	const plain = smallest + "tasks:\n  - {name: a, duration: 90m, retries: 10}\n  - {name: b, after: [a], duration: 90m, retries: 10}\n"
	want := simulateWith(t, saveScenario(t, plain), scenarios.Options{}).Digest
	for name, text := range map[string]string{
		"from Windows": "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"with markers": "%YAML 1.2\n---\n" + plain + "...\n",
		"as JSON":      `{"calendar": {"from": "2026-03-01", "to": "2026-03-03"}, "triggers": [{"kind": "event"}], "tasks": [{"name": "a", "duration": "1.5h"}, {"name": "b", "after": ["a"], "duration": "5400s"}]}`,
		"with anchors": smallest + "tasks:\n  - &a {name: a, duration: 1h30m}\n  - name: b\n    <<: *a\n    after: a\nslots:\n",
	} {
		expect(t, name, simulateWith(t, saveScenario(t, text), scenarios.Options{}).Digest, want)
	}
	for _, set := range [][]string{
		{"tasks=[{name: a}, {name: b, after: [a]}]", "tasks.*.duration=90m"},
		{"tasks.name=a", "tasks.a.duration=90m", "tasks[1]={name: b}", "tasks.b.after=a", "tasks.1.duration={median: 90m, p95: 90m}"},
	} {
		expect(t, fmt.Sprint(set), simulateWith(t, saveScenario(t, smallest), scenarios.Options{Set: set}).Digest, want)
	}
}

func TestBadSettingsNameTheFlag(t *testing.T) {
	for setting, message := range map[string]string{
		"ingest.metod=log":      `--set ingest.metod=log: ingest has no key "metod": did you mean "method"?`,
		"tasks.ozt.duration=1m": `--set tasks.ozt.duration=1m: tasks has no item "ozt": did you mean "ozet"?`,
		"tasks.9.duration=1m":   `--set tasks.9.duration=1m: tasks has no item 9`,
		"tasks.al.fail=7":       `--set tasks.al.fail=7: fail is 7, but it is a chance`,
		"write.mode=append":     `--set write.mode=append: write is one value`,
		"crash=0.3":             `--set crash=0.3: a scenario has no key "crash": it belongs further in, at tasks.NAME.crash`,
		"write":                 `--set "write" has no value`,
	} {
		if _, err := scenarios.Load("olay", scenarios.Options{Set: []string{setting}}); err == nil || !strings.HasPrefix(err.Error(), message) {
			t.Errorf("got  %v\nwant %s", err, message)
		}
	}
}

// goodFiles returns every scenario that the project ships, by what Load takes.
func goodFiles(t testing.TB) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range []string{"builtin/*.yaml", "../examples/*.yaml", "../examples/*/*.yaml"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("%s: %d files, %v", pattern, len(paths), err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(text)
		}
	}
	return files
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(scenarios.Schema()))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("schema.json", document) != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	validate := func(text string) error {
		data, err := yaml.YAMLToJSON([]byte(text))
		var value any
		if err != nil || json.Unmarshal(data, &value) != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return schema.Validate(value)
	}
	for path, text := range goodFiles(t) {
		if load(t, path, scenarios.Options{}); validate(text) != nil {
			t.Errorf("%s loads, and the schema says: %v", path, validate(text))
		}
	}
	for _, c := range badFiles {
		if c.schemaSees && validate(c.text) == nil {
			t.Errorf("the schema accepts what the loader refuses:\n%s", c.text)
		}
	}
}

// Any text is either refused or runs to its end.
func FuzzScenarioFile(f *testing.F) {
	for _, text := range goodFiles(f) {
		f.Add(text, "tasks.*.duration=1m")
	}
	for _, c := range badFiles {
		if len(c.text) < 10_000 {
			f.Add(c.text, "triggers[0]={kind: sweep, every: 1d}")
		}
	}
	f.Fuzz(func(t *testing.T, text, setting string) {
		if strings.Contains(text+setting, "arrivals") {
			return // it would read whatever path the fuzzer made up
		}
		path := saveScenario(t, text)
		scenario, err := scenarios.Load(path, scenarios.Options{Set: []string{setting}})
		if err == nil && scenario.IsMigration() {
			scenario, err = scenarios.Load(path, smallEstate(setting))
		}
		if err != nil || scenario.Size() > 1000 || strings.Contains(text+setting, "fail") {
			return
		}
		if result, err := scenario.Run(t.Context(), nil); err != nil || result.Tally.Missing+result.Tally.Absent > result.Tally.Periods {
			t.Fatalf("%+v, %v", result, err)
		}
	})
}
