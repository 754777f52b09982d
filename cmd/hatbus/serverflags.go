package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// maxWorkers is far more than any machine has cores, and keeps a slip from opening a million requests.
const maxWorkers = 1024

// serverFlags say how to reach a shared NATS, and how much of the work to do.
type serverFlags struct {
	options   bus.Options
	tokenFile string
}

func (f *serverFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVarP(&o.Server, "server", "s", "", "use the shared NATS at this `URL`, or at several with commas")
	flags.StringVar(&o.Context, "context", "", "use the shared NATS of this context of the nats CLI, by its `NAME`")
	flags.StringVar(&o.Creds, "creds", "", "the user's credentials `FILE`")
	flags.StringVar(&o.TLSCA, "tlsca", "", "the `FILE` of the authority of the server's certificate")
	flags.StringVar(&o.TLSCert, "tlscert", "", "the `FILE` of a client certificate")
	flags.StringVar(&o.TLSKey, "tlskey", "", "the `FILE` of its key")
	flags.StringVar(&f.tokenFile, "token-file", "", "the `FILE` with the server's token (default $HATBUS_TOKEN or $NATS_TOKEN)")
	flags.IntVar(&o.Workers, "workers", 0, "the `COUNT` of workers in this process (default one a task, and one a core in a sweep)")
}

func (f *serverFlags) shared() bool { return f.options.Server != "" || f.options.Context != "" }

// resolve completes the options.
func (f *serverFlags) resolve(cmd *cobra.Command) error {
	o := &f.options
	switch {
	case o.Workers < 0 || o.Workers > maxWorkers:
		return fmt.Errorf("--workers is %d: choose from 0 to %d", o.Workers, maxWorkers)
	case (o.TLSCert == "") != (o.TLSKey == ""):
		return errors.New("--tlscert and --tlskey go together")
	case !f.shared() && o.Creds+o.TLSCA+o.TLSCert != "":
		return errors.New("--creds and the --tls flags are for a shared NATS: name it with --server or --context")
	case o.Workers == 0 && cmd.Flags().Changed("workers"):
		o.Workers = -1
	}
	var saying sync.Mutex
	o.Log, o.Notify = newLogger(cmd), func(text string) {
		saying.Lock()
		defer saying.Unlock()
		say(cmd, "%s", text)
	}
	if f.tokenFile == "" {
		// A context has credentials of its own.
		if o.Context+o.Creds == "" {
			o.Token = cmp.Or(os.Getenv("HATBUS_TOKEN"), os.Getenv("NATS_TOKEN"))
		}
		return nil
	}
	text, err := delimited.ReadText(f.tokenFile, 1<<16)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// The name is left out, because it may be the token itself.
		return fmt.Errorf("--token-file: %w; give the path of a file that holds the token, or set HATBUS_TOKEN", failure.Err)
	} else if err != nil {
		return fmt.Errorf("--token-file: %w; check the path", err)
	}

	o.Token = strings.TrimSpace(text)
	if o.Token == "" || strings.ContainsAny(o.Token, "\r\n") {
		return fmt.Errorf("--token-file: %s must hold the token on one line, and nothing else", f.tokenFile)
	}
	return nil
}

// again returns the flags by which the nats CLI or a worker reaches the same server, without any secret.
func (f *serverFlags) again(cmd *cobra.Command, url string) string {
	line := []string{"-s", url}
	if f.options.Server == "" && f.options.Context != "" {
		line = nil
	}
	for _, name := range []string{"context", "creds", "tlsca", "tlscert", "tlskey"} {
		if flag := cmd.Flag(name); flag.Changed {
			line = append(line, "--"+name, words.Shell(flag.Value.String()))
		}
	}
	return strings.Join(line, " ")
}
