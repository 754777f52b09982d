package worker

// This file carries a worker's calls over NATS, and answers them in serve. No call or answer holds a command.

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/live/journal"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// callPatience is how long a worker waits for an answer before it asks again.
	callPatience = 2 * time.Second
	// inputsPerPage keeps a page within a message, even if each name has the greatest length and is escaped.
	inputsPerPage = 64
)

// subjectOf returns that of the calls "sync" and "inputs", and of serve's signal "work".
// The 1 is the version of these messages.
func subjectOf(pipeline, call string) string {
	return "_HATBUS.live1." + words.Token(pipeline) + "." + call
}

type inputsCall struct {
	Attempt uint64 `json:"attempt"`
	From    int    `json:"from"`
}

type inputsPage struct {
	Inputs []live.Input `json:"inputs"`
	Total  int          `json:"total"`
}

// Remote is the Foreman of a pipeline whose serve is in another process.
type Remote struct {
	Link     *bus.Link
	Pipeline string
}

// Sync implements Foreman.
func (r Remote) Sync(ctx context.Context, report *live.Report) (*live.Assignments, error) {
	return call[live.Assignments](ctx, r, "sync", report)
}

// Inputs implements Foreman. It starts again if the list has changed between two pages.
func (r Remote) Inputs(ctx context.Context, attempt uint64) (inputs []live.Input, err error) {
	for total := -1; len(inputs) != total; {
		page, err := call[inputsPage](ctx, r, "inputs", inputsCall{Attempt: attempt, From: len(inputs)})
		switch {
		case err != nil:
			return nil, err
		case total >= 0 && page.Total != total:
			return nil, errors.New("the list has changed")
		}

		total = page.Total
		inputs = append(inputs, page.Inputs...)
	}
	return inputs, nil
}

// Log implements Foreman.
func (r Remote) Log(period string, attempt uint64, text []byte) error {
	return journal.Logs{Link: r.Link, Pipeline: r.Pipeline}.Write(period, attempt, text)
}

// Listen wakes a worker whenever serve signals.
func (r Remote) Listen(w *Worker) error {
	_, err := r.Link.JetStream().Conn().Subscribe(subjectOf(r.Pipeline, "work"), func(*nats.Msg) { w.Wake() })
	return err
}

func call[Answer any](ctx context.Context, r Remote, name string, request any) (*Answer, error) {
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	reply, err := r.Link.JetStream().Conn().RequestWithContext(ctx, subjectOf(r.Pipeline, name), data)
	if err != nil {
		return nil, err
	}
	if failure := reply.Header.Get(headerError); failure != "" {
		return nil, errors.New(failure)
	}

	var answer Answer
	return &answer, json.Unmarshal(reply.Data, &answer)
}

const headerError = "Hatbus-Error"

// Answer serves the workers of a pipeline for as long as the link lasts.
func Answer(link *bus.Link, pipeline string, driver *live.Driver) error {
	// A long list is fetched page by page, and made only once.
	var listed uint64
	var inputs []live.Input
	page := func(request *inputsCall) (_ *inputsPage, err error) {
		if request.From == 0 || request.Attempt != listed {
			listed = request.Attempt
			if inputs, err = driver.Inputs(request.Attempt); err != nil {
				listed = 0
				return nil, err
			}
		}

		rest := inputs[min(max(request.From, 0), len(inputs)):]
		return &inputsPage{Inputs: rest[:min(inputsPerPage, len(rest))], Total: len(inputs)}, nil
	}

	conn := link.JetStream().Conn()
	_, syncErr := conn.Subscribe(subjectOf(pipeline, "sync"), answering(driver.Sync))
	_, inputsErr := conn.Subscribe(subjectOf(pipeline, "inputs"), answering(page))
	return errors.Join(syncErr, inputsErr)
}

func answering[Request, Answer any](handle func(*Request) (*Answer, error)) nats.MsgHandler {
	return func(msg *nats.Msg) {
		var request Request
		var answer *Answer

		err := json.Unmarshal(msg.Data, &request)
		if err == nil {
			answer, err = handle(&request)
		}

		reply := nats.NewMsg(msg.Reply)
		if err == nil {
			reply.Data, err = json.Marshal(answer)
		}
		if err != nil {
			reply.Header.Set(headerError, words.Safe(err.Error()))
		}
		_ = msg.RespondMsg(reply) // the worker asks again
	}
}

// Signal tells the outside workers of a pipeline that there is something to start or to stop.
func Signal(link *bus.Link, pipeline string) {
	_ = link.JetStream().Conn().Publish(subjectOf(pipeline, "work"), nil) // they also ask by themselves
}
