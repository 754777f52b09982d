package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// output is a file that the user asked for. If its path is empty, its methods do nothing.
type output struct{ path string }

func (o *output) registerReport(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.path, "report", "",
		"also write the result as a web page to this `FILE`, such as report.html")
}

// check refuses, before any work, a path that cannot be written or that would replace an input.
func (o output) check(inputs []string) error {
	if o.path == "" {
		return nil
	}
	if err := o.checkExisting(inputs); err != nil {
		return err
	}

	trial, err := newDraft(o.path)
	if err != nil {
		return err
	}
	return trial.discard()
}

// checkExisting refuses to replace anything but a plain file that is no input.
func (o output) checkExisting(inputs []string) error {
	existing, err := os.Stat(o.path)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to replace, and newDraft finds out if the folder is at fault
	}
	if !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: name a file to write", o.path)
	}

	for _, path := range inputs {
		input, err := os.Stat(path)
		if err == nil && os.SameFile(input, existing) {
			return fmt.Errorf("%s is an input of this command, and would be overwritten: choose another name", o.path)
		}
	}
	return nil
}

// apart refuses one file for both --out and --report.
func apart(out, report output) error {
	if out.path != "" && filepath.Clean(out.path) == filepath.Clean(report.path) {
		return errors.New("--out and --report name the same file: choose another name for one")
	}
	return nil
}

// write replaces the file in one step, so that a failure leaves the old one whole.
func (o output) write(cmd *cobra.Command, fill func(io.Writer) error) error {
	if o.path == "" {
		return nil
	}

	file, err := newDraft(o.path)
	if err != nil {
		return err
	}

	buffered := bufio.NewWriter(file)
	if err := fill(buffered); err != nil {
		return errors.Join(err, file.discard())
	}
	if err := buffered.Flush(); err != nil {
		return errors.Join(fmt.Errorf("write %s: %w", o.path, err), file.discard())
	}
	if err := file.replace(o.path); err != nil {
		return fmt.Errorf("write %s: %w", o.path, err)
	}

	say(cmd, "Wrote %s", o.path)
	return nil
}
