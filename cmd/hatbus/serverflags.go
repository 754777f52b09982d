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

const (
	// maxWorkers is far more than any machine has cores. It keeps a typing error from starting a million workers.
	maxWorkers = 1024
	// maxTokenFile is the size of the largest file that --token-file reads.
	maxTokenFile = 64 << 10

	defaultWorkersUsage = "(default one for each task, or one for each core when there are many simulations)"
)

// serverFlags say how to reach a shared NATS, and how many workers this process runs.
type serverFlags struct {
	options   bus.Options
	tokenFile string
}

func (f *serverFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.options.Server, "server", "s", "",
		"use the shared NATS at this `URL`, such as nats://host:4222, or several with commas")
	flags.StringVar(&f.options.Context, "context", "",
		"use the shared NATS that the nats CLI has saved as the context of this `NAME`")
	flags.StringVar(&f.options.Creds, "creds", "",
		"log in to the shared NATS with this credentials `FILE`")
	flags.StringVar(&f.options.TLSCA, "tlsca", "",
		"check the server's certificate against the authority in this `FILE`")
	flags.StringVar(&f.options.TLSCert, "tlscert", "",
		"present the client certificate in this `FILE` to the server")
	flags.StringVar(&f.options.TLSKey, "tlskey", "",
		"the `FILE` with the private key of --tlscert")
	flags.StringVar(&f.tokenFile, "token-file", "",
		"read the server's token from this `FILE` (default $HATBUS_TOKEN or $NATS_TOKEN)")
	flags.IntVar(&f.options.Workers, "workers", 0,
		"the `COUNT` of workers in this process; 0 leaves all work to \"hatbus worker\"\n"+defaultWorkersUsage)
}

// shared reports whether the flags name a shared server.
func (f *serverFlags) shared() bool { return f.options.Server != "" || f.options.Context != "" }

// resolve checks the flags, and completes the options with the token, the log and the notices.
func (f *serverFlags) resolve(cmd *cobra.Command) error {
	options := &f.options
	hasFiles := options.Creds != "" || options.TLSCA != "" || options.TLSCert != ""

	switch {
	case options.Workers < 0 || options.Workers > maxWorkers:
		return fmt.Errorf("--workers is %d: choose from 0 to %d", options.Workers, maxWorkers)
	case (options.TLSCert == "") != (options.TLSKey == ""):
		return errors.New("--tlscert and --tlskey go together")
	case hasFiles && !f.shared():
		return errors.New("--creds and the --tls flags are for a shared NATS: name it with --server or --context")
	}

	// To the bus, 0 workers means its default, and a negative count means none.
	if options.Workers == 0 && cmd.Flags().Changed("workers") {
		options.Workers = -1
	}

	var saying sync.Mutex
	options.Notify = func(text string) {
		saying.Lock()
		defer saying.Unlock()
		say(cmd, "%s", text)
	}
	options.Log = newLogger(cmd)

	var err error
	options.Token, err = f.token()
	return err
}

// token returns the server's token, from --token-file or else from the environment. It is empty if there is none.
func (f *serverFlags) token() (string, error) {
	if f.tokenFile != "" {
		return readTokenFile(f.tokenFile)
	}
	if f.options.Context != "" || f.options.Creds != "" {
		return "", nil // these log in by themselves, and a token in the environment is for another server
	}
	return cmp.Or(os.Getenv("HATBUS_TOKEN"), os.Getenv("NATS_TOKEN")), nil
}

func readTokenFile(path string) (string, error) {
	text, err := delimited.ReadText(path, maxTokenFile)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is left out, because the user may have given the token itself.
		return "", fmt.Errorf("--token-file: %w; "+
			"give the path of a file that holds the token, or set HATBUS_TOKEN", pathErr.Err)
	}
	if err != nil {
		return "", fmt.Errorf("--token-file: %w; check the path", err)
	}

	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fmt.Errorf("--token-file: %s must hold the token on one line, and nothing else", path)
	}
	return token, nil
}

// connectFlags returns the flags by which the nats CLI or a worker reaches the server at url. They hold no secret.
func (f *serverFlags) connectFlags(cmd *cobra.Command, url string) string {
	var line []string
	if f.options.Server != "" || f.options.Context == "" {
		line = append(line, "-s", url)
	}

	line = append(line, givenFlags(cmd, "context", "creds", "tlsca", "tlscert", "tlskey")...)
	return strings.Join(line, " ")
}

// givenFlags returns those of the named flags that the user gave, with their values, as words for a shell.
func givenFlags(cmd *cobra.Command, names ...string) []string {
	var line []string
	for _, name := range names {
		flag := cmd.Flag(name)
		if flag.Changed {
			line = append(line, "--"+name, words.Shell(flag.Value.String()))
		}
	}
	return line
}
