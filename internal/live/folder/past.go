package folder

// This file reads the record of a pipeline, from its serve or, if none is running, from the journal itself.

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/live/journal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// HeaderAsOf is on the answer that brings a record. It holds the instant up to which that says all, in milliseconds.
const HeaderAsOf = "Hatbus-As-Of"

// ReadPast returns what a state folder has on record of a pipeline.
func ReadPast(path, name string) (*live.Past, error) {
	ctx := context.Background()

	client, err := Connect(ctx, path)
	if errors.Is(err, ErrNotRunning) {
		return readJournal(ctx, path, name)
	}
	if err != nil {
		return nil, err
	}

	answer, err := client.Open(ctx, Route(name, "record"), nil)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()

	asOf, err := strconv.ParseInt(answer.Header.Get(HeaderAsOf), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("serve's answer lacks its time: %w", err)
	}
	return live.ReadPast(lines(answer.Body), calendar.Time(asOf))
}

func lines(body io.Reader) live.Records {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReader(body)
		for {
			line, err := reader.ReadBytes('\n')
			if errors.Is(err, io.EOF) && len(line) == 0 || !yield(line, err) {
				return
			}
		}
	}
}

func readJournal(ctx context.Context, path, name string) (*live.Past, error) {
	f := &Folder{Path: path}
	defer f.unlock()

	options, err := f.linkToRead(ctx)
	if err != nil {
		return nil, err
	}
	link, err := bus.Dial(ctx, bus.LinkOptions{Options: options})
	if err != nil {
		return nil, err
	}
	defer link.Close()

	noRecord := fmt.Errorf("%s has no record of a pipeline %.80q: give the file that was served", path, name)
	store, err := journal.OpenToRead(ctx, link, options.Store)
	if store == nil {
		return nil, cmp.Or(err, noRecord)
	}
	j, _, err := store.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	p, err := j.Recover()
	if p == nil {
		return nil, cmp.Or(err, noRecord)
	}
	return live.ReadPast(j.Records(ctx, p.ReplayFrom(), j.Position()), 0)
}

// linkToRead says where the journal is. It waits until no one else has that open, if it is in the folder.
func (f *Folder) linkToRead(ctx context.Context) (bus.Options, error) {
	s, err := readState(f.Path)
	if err != nil {
		return bus.Options{}, err
	}

	if s.Server == nil {
		ctx, cancel := context.WithTimeout(ctx, startPatience)
		defer cancel()
		return bus.Options{Store: f.Journal()}, f.lock(ctx, journalLock)
	}

	options := bus.Options{
		Server:  s.Server.URL,
		Context: s.Server.Context,
		Creds:   s.Server.Creds,
		TLSCA:   s.Server.TLSCA,
		TLSCert: s.Server.TLSCert,
		TLSKey:  s.Server.TLSKey,
	}
	if options.Context == "" && options.Creds == "" {
		options.Token = cmp.Or(os.Getenv("HATBUS_TOKEN"), os.Getenv("NATS_TOKEN"))
	}
	return options, nil
}
