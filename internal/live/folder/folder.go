// Package folder is the state folder of serve, and how other commands reach a serve by it.
//
//	state.json      the version, where the journal is, and the pipelines that it has
//	tokens.json     the tokens, which stay the same from one start to the next
//	endpoint.json   the address and the tokens, while serve is ready
//	journal/        the embedded server's streams
//	commands/       the guardian's files
//	serve.lock      held by serve
//	journal.lock    held by whoever has the embedded server running: serve, or a replay while there is none
package folder

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/live"
)

// Default is the folder that the commands use unless they are told another.
const Default = ".hatbus"

const (
	stateFile    = "state.json"
	tokensFile   = "tokens.json"
	endpointFile = "endpoint.json"
	serveLock    = "serve.lock"
	journalLock  = "journal.lock"

	lockPause = 10 * time.Millisecond
	// lockPatience is how long serve tries for its lock, which other commands take for a moment to see if it runs.
	lockPatience = 500 * time.Millisecond
)

// state is what state.json holds.
type state struct {
	Version int `json:"version"`
	// Server is nil if the journal is in the folder.
	Server *server `json:"server,omitempty"`
	// Pipelines names those that have been served, so that a journal that is lost is not taken for a new one.
	Pipelines []string `json:"pipelines,omitempty"`
}

// server says how to reach a shared NATS, with no secret.
type server struct {
	URL     string `json:"url,omitempty"`
	Context string `json:"context,omitempty"`
	Creds   string `json:"creds,omitempty"`
	TLSCA   string `json:"tlsca,omitempty"`
	TLSCert string `json:"tlscert,omitempty"`
	TLSKey  string `json:"tlskey,omitempty"`
}

// Tokens let their holders in.
type Tokens struct {
	// Token may do anything, NotifyToken only tell of arrivals, and ReadToken only look.
	Token       string `json:"token"`
	NotifyToken string `json:"notify_token"`
	ReadToken   string `json:"read_token"`
}

// Endpoint is what endpoint.json holds.
type Endpoint struct {
	URL string `json:"url"`
	Tokens
	// NATS is given if the server listens.
	NATS string `json:"nats_url,omitempty"`
	// Certificate is the SHA-256 of the one that an https URL presents, in hex.
	Certificate string `json:"certificate_sha256,omitempty"`
}

// Link returns the address that lets a browser in.
func (e *Endpoint) Link() string { return e.URL + "/?token=" + url.QueryEscape(e.Token) }

// EndpointOf returns the path of a folder's endpoint.json.
func EndpointOf(folder string) string { return filepath.Join(folder, endpointFile) }

// Folder is a state folder that this process has taken.
type Folder struct {
	Path   string
	Tokens Tokens
	state  state
	locks  []*flock.Flock
}

// Take makes a folder this process's, for a journal on the server that the options name or else in the folder itself.
func Take(ctx context.Context, path string, on *bus.Options) (_ *Folder, err error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the state folder: %w; give --state another", err)
	}

	f := &Folder{Path: path}
	defer func() {
		if err != nil {
			f.unlock()
		}
	}()

	brief, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if err := f.lock(brief, serveLock); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another serve has the state folder %s: stop that one, or give --state another", path)
	} else if err != nil {
		return nil, err
	}

	if err := f.settle(on); err != nil {
		return nil, err
	}
	return f, errors.Join(f.Withdraw(), f.loadTokens(), f.lock(ctx, journalLock))
}

func (f *Folder) lock(ctx context.Context, name string) error {
	lock := flock.New(filepath.Join(f.Path, name))
	if _, err := lock.TryLockContext(ctx, lockPause); err != nil {
		return fmt.Errorf("cannot lock the state folder: %w", err)
	}

	f.locks = append(f.locks, lock)
	return nil
}

func (f *Folder) unlock() {
	for _, lock := range f.locks {
		_ = lock.Unlock() // the end of the process does the same
	}
}

// settle records where the journal is. A serve that looked for it elsewhere would take all that waits for done.
func (f *Folder) settle(on *bus.Options) error {
	before, err := readState(f.Path)
	wanted := state{Version: live.Version, Server: serverOf(on), Pipelines: before.Pipelines}
	f.state = wanted

	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case before.Server == nil && wanted.Server != nil:
		return fmt.Errorf("%s holds its own journal: leave out --server and --context, or give --state another folder",
			f.Path)
	case before.Server != nil && wanted.Server == nil:
		return fmt.Errorf("the journal of %s is on a shared NATS: "+
			"give --server or --context, or --state another folder", f.Path)
	case before.Server == nil || *before.Server == *wanted.Server:
		return nil
	}
	return f.write(stateFile, wanted)
}

// HasServed reports whether the journal has had a pipeline.
func (f *Folder) HasServed(name string) bool { return slices.Contains(f.state.Pipelines, name) }

// NoteServed records that the journal has some pipelines.
func (f *Folder) NoteServed(names []string) error {
	next := f.state
	next.Pipelines = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.state.Pipelines, names))))
	if slices.Equal(next.Pipelines, f.state.Pipelines) {
		return nil
	}

	if err := f.write(stateFile, next); err != nil {
		return err
	}
	f.state = next
	return nil
}

func serverOf(on *bus.Options) *server {
	if on.Server == "" && on.Context == "" {
		return nil
	}

	absolute := func(path string) string {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			return full
		}
		return path
	}
	return &server{
		URL:     withoutLogins(on.Server),
		Context: on.Context,
		Creds:   absolute(on.Creds),
		TLSCA:   absolute(on.TLSCA),
		TLSCert: absolute(on.TLSCert),
		TLSKey:  absolute(on.TLSKey),
	}
}

// withoutLogins leaves out of a list of URLs each that cannot be read, since that may hold a password anywhere.
func withoutLogins(urls string) string {
	var kept []string
	for item := range strings.SplitSeq(urls, ",") {
		item = strings.TrimSpace(item)
		if item != "" && !strings.Contains(item, "://") {
			item = "nats://" + item
		}
		if parsed, err := url.Parse(item); err == nil && parsed.Host != "" {
			kept = append(kept, parsed.Scheme+"://"+parsed.Host)
		}
	}
	return strings.Join(kept, ",")
}

func readState(path string) (s state, err error) {
	if err := read(filepath.Join(path, stateFile), &s); err != nil {
		return s, err
	}
	if s.Version != live.Version {
		return s, fmt.Errorf("the state folder %s has version %d, and this hatbus reads version %d: "+
			"upgrade hatbus, or give --state another folder", path, s.Version, live.Version)
	}
	return s, nil
}

func read(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// loadTokens makes those that the folder lacks.
func (f *Folder) loadTokens() error {
	err := read(filepath.Join(f.Path, tokensFile), &f.Tokens)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	before := f.Tokens
	for _, token := range []*string{&f.Tokens.Token, &f.Tokens.NotifyToken, &f.Tokens.ReadToken} {
		if *token == "" {
			*token = rand.Text()
		}
	}
	if f.Tokens == before {
		return nil
	}
	return f.write(tokensFile, f.Tokens)
}

// write replaces a file in one step, with one that only its owner may read.
func (f *Folder) write(name string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}

	draft, err := os.CreateTemp(f.Path, "."+name+".*")
	if err != nil {
		return fmt.Errorf("cannot write to the state folder: %w", err)
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // it is gone once it has been renamed

	_, err = draft.Write(append(text, '\n'))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return fmt.Errorf("cannot write to the state folder: %w", err)
	}
	return os.Rename(draft.Name(), filepath.Join(f.Path, name))
}

// Journal returns the embedded server's folder.
func (f *Folder) Journal() string { return filepath.Join(f.Path, "journal") }

// Commands returns the guardian's folder.
func (f *Folder) Commands() string { return filepath.Join(f.Path, "commands") }

// Publish says that serve is ready.
func (f *Folder) Publish(endpoint *Endpoint) error { return f.write(endpointFile, endpoint) }

// Withdraw says that it is not.
func (f *Folder) Withdraw() error {
	err := os.Remove(EndpointOf(f.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Close lets go of the folder.
func (f *Folder) Close() error {
	defer f.unlock()
	return f.Withdraw()
}
