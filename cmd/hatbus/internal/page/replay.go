package page

// This file is the process that answers a what-if.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// These variables have the Question as JSON, and the path of the scenario file.
const (
	questionVariable = "HATBUS_WHAT_IF"
	fileVariable     = "HATBUS_WHAT_IF_FILE"
)

// Question asks for a recommendation if it has no trigger.
type Question struct {
	State   string
	Trigger string
}

// Answer has either an error, or all else.
type Answer struct {
	Error string

	// Advice and Cautions are given with a recommendation.
	Advice   string
	Cautions []string
	Notes    []string
	// Lines are to be pasted into the scenario file.
	Lines   web.Block
	AsOf    calendar.Time
	Verdict web.Words
	Body    []web.Block
}

// AnswerIfAsked reports whether the process was started for a what-if. It has then written the Answer.
func AnswerIfAsked(to io.Writer) bool {
	asked, isAsked := os.LookupEnv(questionVariable)
	if !isAsked {
		return false
	}

	var question Question
	answer := &Answer{}
	err := json.Unmarshal([]byte(asked), &question)
	if err == nil {
		err = answer.find(context.Background(), os.Getenv(fileVariable), question)
	}
	if err != nil {
		// The visitor has given no flag and no file.
		forVisitor := strings.NewReplacer("--trigger", "the trigger", os.Getenv(fileVariable), "the file")
		answer = &Answer{Error: forVisitor.Replace(err.Error())}
	}

	_ = json.NewEncoder(to).Encode(answer) // serve says so if it gets none
	return true
}

func (a *Answer) find(ctx context.Context, path string, question Question) (err error) {
	if question.Trigger == "" {
		if question.Trigger, err = a.recommend(ctx, path, question.State); err != nil {
			return err
		}
	}

	with := scenarios.Options{State: question.State, Triggers: []string{question.Trigger}}
	loaded, err := scenarios.LoadAll([]string{path}, with)
	if err != nil {
		return err
	}

	var results []*scenarios.Result
	for i, name := range []string{"the real trigger", "the other trigger"} {
		result, err := loaded[i].Run(ctx, nil)
		if err != nil {
			return err
		}
		result.Scenario = name
		results = append(results, result)
	}
	if len(results[0].Periods) == 0 {
		return errors.New("nothing is on record yet: ask again when data has arrived")
	}

	other := results[1]
	if other.Hindsight {
		a.Cautions = append(a.Cautions, "serve cannot run this trigger, since it needs hindsight.")
	}
	for _, note := range loaded[0].Notes() {
		// The visitor knows which pipeline it is, and need not know where its state is.
		if !strings.Contains(note, question.State) {
			a.Notes = append(a.Notes, sentence(words.Capital(note)))
		}
	}
	a.AsOf = other.Setup.RecordedUntil
	a.Lines = web.Listing("triggers:\n  - " + strings.Join(other.Setup.Triggers, "\n  - "))
	a.Verdict, a.Body = html.Comparison(results)
	a.Verdict.Text = words.Capital(a.Verdict.Text)
	return nil
}

func (a *Answer) recommend(ctx context.Context, path, state string) (triggers string, err error) {
	load := func(triggers string, set ...string) (*scenarios.Scenario, error) {
		set = append(set, fmt.Sprintf("triggers=[%s]", strings.Trim(triggers, "[]")))
		return scenarios.Load(path, scenarios.Options{State: state, Unaided: true, Set: set})
	}

	options := tune.Options{Load: load, MaxDelay: tune.NoMaxDelay, Progress: func(int, int) {}}
	result, err := tune.Search(ctx, nil, options)
	if errors.Is(err, tune.ErrTooShort) {
		return "", errors.New("the record is too short for a recommendation, which needs data for two periods that " +
			"have fallen due since the first start: pick a trigger instead")
	}
	if err != nil {
		return "", err
	}

	a.Advice = result.Sentence
	a.Cautions = result.Warnings

	var texts []string
	for _, trigger := range result.Recommended.Triggers {
		texts = append(texts, trigger.String())
	}
	return "[" + strings.Join(texts, ", ") + "]", nil
}
