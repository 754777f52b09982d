package dbt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Options are the flags of the same name.
type Options struct {
	// Model is the microbatch model whose periods and look-back the scenario has.
	Model string
	// Arrivals is the path of a history of that model's source.
	Arrivals string
}

// project is an import under way.
type project struct {
	graph
	invocations []*invocation
	looks       map[string][]look
	measures    map[*node]measure
	threads     int
	// batch is nil unless the scenario is about a microbatch model.
	batch *microbatch

	// sources are those that some task reads. mainSource is the one that a history is taken to be of.
	sources    []*node
	mainSource *node
	names      map[*node]string
	reads      map[*node][]*node

	draft importer.Draft
	notes []string
}

// Import makes a scenario of a project's artifacts, and tests it against the recorded invocations.
func Import(ctx context.Context, artifacts *Artifacts, with Options) (*importer.Result, error) {
	p, err := readProject(artifacts)
	if err != nil {
		return nil, err
	}
	if err := p.chooseMicrobatch(with.Model); err != nil {
		return nil, err
	}
	p.takeMeasures()
	p.findSources()
	p.nameSources()

	whole := p.whole()
	p.addSettings(whole, with.Arrivals)

	backtest, err := p.backtest(ctx)
	if err != nil {
		return nil, err
	}

	return &importer.Result{
		Summary: fmt.Sprintf("%s: %s on %s, measured in %s.", p.name(), words.Count(len(whole.nodes), "task"),
			words.Count(p.threads, "thread"), words.Count(len(p.invocations), "invocation")),
		Notes:     p.notes,
		Draft:     &p.draft,
		Backtest:  backtest,
		Questions: p.questions(with.Arrivals),
	}, nil
}

func readProject(artifacts *Artifacts) (*project, error) {
	m, err := readManifest(artifacts.Manifest)
	if err != nil {
		return nil, err
	}

	p := &project{graph: graph{manifest: m, underBuild: m.buildParents()}}
	if err := p.readInvocations(artifacts.Results); err != nil {
		return nil, err
	}

	p.looks, err = readLooks(artifacts.Freshness)
	return p, err
}

func (p *project) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// name returns the project's. The manifests of dbt 1.5 and before do not have it.
func (p *project) name() string { return cmp.Or(p.Project, "dbt") }

func (p *project) addSettings(whole selection, history string) {
	d := &p.draft
	d.About = fmt.Sprintf("From hatbus import dbt: the manifest of dbt %s, and %s.",
		p.Release, words.Count(len(p.invocations), "invocation"))
	d.Settings.Add("name", p.name(), "")

	p.addCalendar(history)
	p.addSources(history)
	d.Settings.Add("triggers", importer.List{p.trigger()}, "")
	p.addThreads()
	d.Settings.Add("repeat", false, "dbt runs nothing again unasked")
	p.addIngest()

	comment := `as "dbt build" runs them, so a failed test holds back what lies below it`
	if !whole.isBuild {
		comment = `no test holds anything back, since the results are of "dbt run" and not of "dbt build"`
	}
	d.Settings.Add("tasks", p.taskList(whole), comment)
	p.listDoubts()
}

// addIngest says what a build reads. A scenario has one method for all of its tasks.
func (p *project) addIngest() {
	if p.batch != nil {
		return
	}

	p.draft.Settings.Add("ingest", importer.Line{{Key: "method", Value: "full"}}, "a build reads all that has arrived")
	if incremental := p.all(func(n *node) bool { return n.isWork() && n.isIncremental() }); len(incremental) > 0 {
		p.draft.AddUnknown("Which rows an incremental model takes, since its SQL decides that. Here no late row is "+
			"lost by %s.", someOf(ids(incremental)))
	}
}

// addThreads adds as many slots as the latest regular invocation had threads.
func (p *project) addThreads() {
	main := p.mainInvocations()
	if len(main) == 0 {
		p.threads = 1
		p.draft.Settings.Add("slots", p.threads, "dbt's threads; assumed")
		p.draft.AddUnknown("How many threads dbt has, since only results tell. One is assumed: set slots.")
		return
	}

	count, isExact := main[len(main)-1].threads()
	p.threads = count
	p.draft.Settings.Add("slots", p.threads, "dbt's threads, as in the latest results")
	if !isExact {
		p.draft.AddUnknown("Whether dbt has more threads than the %d that its results show. If so, raise slots.", count)
	}
}

func (p *project) questions(history string) []importer.Question {
	var questions []importer.Question
	if p.batch != nil {
		questions = append(questions, p.lookbackQuestion(history))
	}

	if len(p.invocations) > 0 {
		questions = append(questions, importer.Question{
			Text: fmt.Sprintf(`Would %d threads end a build sooner? Compare "to finish" with that for slots=%d:`,
				2*p.threads, p.threads),
			Command: "run",
			Flags:   append(p.withoutFailures(), "--set", "slots="+strconv.Itoa(2*p.threads)),
		})
	}
	return questions
}

func (p *project) lookbackQuestion(history string) importer.Question {
	question := importer.Question{
		Text:    fmt.Sprintf("Is lookback: %d enough for %s?", p.batch.lookback, p.batch.id),
		Command: "run",
	}
	if history == "" {
		question.Text += fmt.Sprintf(" Give a history of when the data of %s arrived:", p.names[p.mainSource])
		question.Flags = []string{"--arrivals", "arrivals.csv"}
	}

	question.Flags = slices.Concat(question.Flags, p.withoutFailures(), []string{"--fail-on", "missing,stale"})
	return question
}

// withoutFailures returns the flags that turn failures off, since they would make an answer depend on the seed.
func (p *project) withoutFailures() []string {
	if !slices.ContainsFunc(p.order, func(n *node) bool { return p.measures[n].failures > 0 }) {
		return nil
	}
	return []string{"--set", "tasks.*.fail=0"}
}
