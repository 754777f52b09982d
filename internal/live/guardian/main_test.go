//go:build linux || darwin

package guardian

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

func TestRunsACommand(t *testing.T) {
	g, err := Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	<-g.Clear()

	var output string
	got := g.Run(t.Context(), Command{
		Args:   []string{"sh", "-c", "echo hello; sleep 100 & exit 3"},
		Output: func(piece []byte) { output += string(piece) },
	})
	if got.Status != 3 || output != "hello\n" {
		t.Errorf("got %+v and %q", got, output)
	}
}
