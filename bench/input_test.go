package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// writeLines makes a file of a header and count lines, and returns its path.
func writeLines(b *testing.B, header string, count int, line func(i int) string) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "history")
	file := must(os.Create(path))

	w := bufio.NewWriter(file)
	must(w.WriteString(header))
	for i := range count {
		must(fmt.Fprintln(w, line(i)))
	}

	check(b, w.Flush())
	check(b, file.Close())
	return path
}

// dailyHistory makes up three files a day that arrive apart, and two rewrites of them.
func dailyHistory(b *testing.B, arrivals int) string {
	b.Helper()
	draw := rand.New(rand.NewPCG(1, 2))
	return writeLines(b, "period,arrived_at,object,bytes\n", arrivals, func(i int) string {
		day := time.Date(1980, 1, 1+i/5, 0, 0, 0, 0, time.UTC)
		file := i % 5
		at := day.Add(17*time.Hour + time.Duration(draw.IntN(7200))*time.Second)
		if file > 2 {
			at = at.AddDate(0, 0, 1+draw.IntN(30))
		}

		period := day.Format(time.DateOnly)
		return fmt.Sprintf("%s,%s,daily/%s/part-%d.csv,1000", period, at.Format(time.RFC3339), period, file%3)
	})
}

func readFile(name string) string {
	return string(must(os.ReadFile(name)))
}
