package main

// All that hatbus writes to standard error goes through this file, which keeps secrets and control characters out of it.

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/secret"
	"github.com/hatbus/hatbus/internal/text/words"
)

// secrets are the passwords and tokens that this process was given.
var secrets = sync.OnceValue(func() secret.Secrets {
	return secret.Find(os.Args[1:], os.Getenv("HATBUS_TOKEN"), os.Getenv("NATS_TOKEN"), os.Getenv("PGPASSWORD"))
})

// hideSecrets returns a command line without its passwords and tokens.
func hideSecrets(line []string) []string {
	hidden := make([]string, len(line))
	for i, word := range line {
		hidden[i] = secrets().Hide(word)
	}
	return hidden
}

// say tells the user something beside the result, on standard error.
func say(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(words.Safe(secrets().Hide(fmt.Sprintf(format, args...))))
}

// sayError prints the error that ends a command, with its later lines indented.
func sayError(cmd *cobra.Command, err error) {
	lines := strings.FieldsFunc(secrets().Hide(err.Error()), func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		lines[i] = words.Safe(strings.TrimLeft(line, "\t"))
	}
	cmd.PrintErrln("hatbus: " + strings.Join(lines, "\n  "))
}

func newLogger(cmd *cobra.Command) *zap.Logger {
	// The flag takes only names that zap knows.
	level, _ := zapcore.ParseLevel(cmd.Flag("log-level").Value.String())
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(logWriter{to: cmd.ErrOrStderr()})), level))
}

// logWriter hides the secrets in a log, which writes one whole entry at a time.
type logWriter struct{ to io.Writer }

func (w logWriter) Write(entry []byte) (int, error) {
	_, err := io.WriteString(w.to, secrets().Hide(string(entry)))
	return len(entry), err
}
