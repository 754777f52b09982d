package history

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// whatToGive ends every message about a file that is no history.
const whatToGive = `give a CSV table with the column "arrived_at", or the output of aws s3 ls --recursive, ` +
	"aws s3api list-objects-v2 --output json, gsutil ls -l or hdfs dfs -ls -R"

// lookalikes are the files that are given as a history by mistake, each with a sign in its first bytes.
var lookalikes = []struct {
	sign *regexp.Regexp
	// what completes "it looks like", and remedy takes the place of whatToGive if it is set.
	what, remedy string
}{
	{
		sign: regexp.MustCompile(`"dbt_schema_version"`),
		what: "one of dbt's artifacts, which tell what ran and not what arrived",
	},
	{
		sign: regexp.MustCompile(`^\s*\{\s*"(?:commitInfo|metaData|protocol|add|remove)"\s*:`),
		what: "a Delta table's log",
	},
	{
		sign: regexp.MustCompile(`(?s)^\s*[{\[].*"arrived_at"\s*:`), what: "a table of arrivals in JSON",
		remedy: "save it as CSV, with the same columns",
	},
	{
		sign: regexp.MustCompile(`(?m)^(?:sources|triggers|tasks|calendar):`), what: "a scenario file",
		remedy: "give it with --scenario",
	},
	{sign: regexp.MustCompile(`^\s*<[?!a-zA-Z]`), what: "XML or a web page"},
	{sign: regexp.MustCompile(`^%PDF-`), what: "a PDF document"},
}

// noHistory returns the error about a file that is no history, given its start and what is known to be wrong with it.
func noHistory(head []byte, reason string) error {
	for _, l := range lookalikes {
		if !l.sign.Match(head) {
			continue
		}
		if l.remedy != "" {
			return fmt.Errorf("this is no history of arrivals: it looks like %s: %s", l.what, l.remedy)
		}
		reason = "it looks like " + l.what
		break
	}
	return errors.New("this is no history of arrivals: " + reason + ": " + whatToGive)
}

// startOf copies as much of a file as noHistory needs, since a text's head does not outlast its reading.
func startOf(head []byte) []byte {
	const enough = 4096
	return bytes.Clone(head[:min(len(head), enough)])
}
