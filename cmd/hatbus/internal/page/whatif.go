package page

// This file replays a pipeline's record under another trigger. A replay may take much time and memory, so it is another
// process, with the lowest priority and one core, and only one runs at a time. So it never slows the pipelines.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/live/guardian"
)

const (
	// replayPatience bounds a replay. An answer is kept for replayLife, unless the visitor asks again.
	replayPatience = 10 * time.Minute
	replayLife     = time.Minute
	// mostReplays is how many are kept, or wait for their turn.
	mostReplays    = 16
	longestTrigger = 2000
)

// examples are the triggers that a visitor can pick.
var examples = []string{
	"{kind: event}",
	"{kind: event, quiet: 15m}",
	"{kind: schedule}",
	"{kind: schedule, lookback: 2}",
	"{kind: readiness, until: marker, refire: true}",
	"[{kind: schedule}, {kind: sweep, every: 6h}]",
}

type whatIfView struct {
	*visit
	Current  string
	Trigger  string
	Examples []cell
	IsAsked  bool
	// Answer is nil while the replay runs.
	Answer *Answer
}

func (p *Page) whatIf(v *visit) (*screen, error) {
	definition := v.Driver.Definition()
	question := Question{Trigger: strings.TrimSpace(v.FormValue("trigger")), State: p.replays.state}
	if v.FormValue("recommend") != "" {
		question.Trigger = ""
	}

	data := &whatIfView{
		visit: v, Trigger: question.Trigger, IsAsked: question.Trigger != "" || v.FormValue("recommend") != "",
	}
	for _, trigger := range definition.Plan.Triggers {
		data.Current += " " + trigger.String()
	}
	for _, example := range examples {
		data.Examples = append(data.Examples, cell{Subject: example, Link: with(v.Link("what-if"), "trigger", example)})
	}

	switch {
	case len(question.Trigger) > longestTrigger || strings.ContainsRune(question.Trigger, 0):
		data.Answer = &Answer{Error: fmt.Sprintf("a trigger is text of at most %d bytes", longestTrigger)}
	case data.IsAsked:
		isNewVisit := v.Header.Get(headerVersion) == ""
		data.Answer = p.replays.answer(definition, question, isNewVisit)
	}

	verdict := web.Plain.Words("What would another trigger have done with the past of " + v.Name + "?")
	return &screen{template: "what-if", data: data, Title: v.Name + " what if", Tab: "what-if", Verdict: verdict}, nil
}

type replayKey struct {
	definition *live.Definition
	question   Question
}

type replay struct {
	// answer is nil until it has ended.
	answer  *Answer
	endedAt time.Time
}

type replays struct {
	ctx      context.Context
	state    string
	guardian *guardian.Guardian
	// turn is held by the one that runs.
	turn sync.Mutex

	mutex sync.Mutex
	all   map[replayKey]*replay
	ended int
}

func newReplays(ctx context.Context, state string, under *guardian.Guardian) *replays {
	return &replays{ctx: ctx, state: state, guardian: under, all: map[replayKey]*replay{}}
}

func (r *replays) version() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.ended
}

// answer returns nil while there is none, and starts the replay if that is still to be done.
// An old answer stays for the script that keeps its view up to date, and not for a new visit.
func (r *replays) answer(definition *live.Definition, question Question, isNewVisit bool) *Answer {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	key := replayKey{definition: definition, question: question}
	if known := r.all[key]; known != nil {
		isOld := known.answer != nil && (known.answer.Error != "" || time.Since(known.endedAt) > replayLife)
		if !isOld || !isNewVisit {
			return known.answer
		}
		delete(r.all, key)
	}

	if len(r.all) >= mostReplays && !r.dropOldest() {
		return &Answer{Error: "too many replays are waiting: try again when some have ended"}
	}

	started := &replay{}
	r.all[key] = started
	go func() {
		answer := r.run(definition, question)

		r.mutex.Lock()
		defer r.mutex.Unlock()
		started.answer = answer
		started.endedAt = time.Now()
		r.ended++
	}()
	return nil
}

// dropOldest reports whether any had ended.
func (r *replays) dropOldest() bool {
	var oldest *replayKey
	for key, known := range r.all {
		if known.answer != nil && (oldest == nil || known.endedAt.Before(r.all[*oldest].endedAt)) {
			oldest = &key
		}
	}

	if oldest != nil {
		delete(r.all, *oldest)
	}
	return oldest != nil
}

func (r *replays) run(definition *live.Definition, question Question) *Answer {
	r.turn.Lock()
	defer r.turn.Unlock()

	program, err := os.Executable()
	if err != nil {
		return &Answer{Error: err.Error()}
	}
	asked, _ := json.Marshal(question) // it has only text

	var output []byte
	outcome := r.guardian.Run(r.ctx, guardian.Command{
		Args:          []string{"nice", "-n", "19", program},
		Env:           []string{"GOMAXPROCS=1", questionVariable + "=" + string(asked)},
		Input:         []byte(definition.Text),
		InputVariable: fileVariable,
		Timeout:       replayPatience,
		Output:        func(text []byte) { output = append(output, text...) },
	})

	var answer Answer
	if outcome.End != guardian.Succeeded {
		err = errors.New(outcome.Cause)
	} else {
		err = json.Unmarshal(output, &answer)
	}
	if err != nil {
		return &Answer{Error: "the replay has failed: " + err.Error()}
	}
	return &answer
}
