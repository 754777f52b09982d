package livetest

// This file writes the inbox, and judges the outputs by it.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// land writes files into the folder of a source's day, such as "03-24". Each version of a file has a row of its own.
func (s *shop) land(source, day string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.landFile(source, day, name, fmt.Sprintf("%s,%s,%d\n", day, name, s.clock.now().Unix()))
	}
}

func (s *shop) landFile(source, day, name, content string) {
	s.t.Helper()
	if name == marker {
		content = ""
	}
	object := fmt.Sprintf("%s/dt=2026-%s/%s", source, day, name)
	path := filepath.Join(s.Home, "inbox", object)
	now := s.clock.now()

	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(s.t, os.WriteFile(path, []byte(content), 0o600))
	must(s.t, os.Chtimes(path, now, now))

	line := fmt.Sprintf("2026-%s,%s,%s,%d\n", day, now.UTC().Format(time.RFC3339), object, len(content))
	s.arrivals[source] = append(s.arrivals[source], line)
}

// history returns a source's arrivals as a table.
func (s *shop) history(source string) string {
	return "period,arrived_at,object,bytes\n" + strings.Join(s.arrivals[source], "")
}

// incomplete returns the days whose output is not all that the inbox now holds for them.
func (s *shop) incomplete(source string) []string {
	s.t.Helper()
	inbox := filepath.Join(s.Home, "inbox", source)
	folders, err := os.ReadDir(inbox)
	must(s.t, err)

	var days []string
	for _, folder := range folders {
		day := strings.TrimPrefix(folder.Name(), "dt=")
		output, err := os.ReadFile(filepath.Join(s.Home, "outputs", source, day+".csv"))
		if err != nil || string(output) != s.rowsIn(filepath.Join(inbox, folder.Name())) {
			days = append(days, day)
		}
	}
	return days
}

func (s *shop) rowsIn(folder string) string {
	s.t.Helper()
	parts, err := filepath.Glob(filepath.Join(folder, "part-*"))
	must(s.t, err)

	var rows strings.Builder
	for _, part := range parts {
		content, err := os.ReadFile(part)
		must(s.t, err)
		rows.Write(content)
	}
	return rows.String()
}
