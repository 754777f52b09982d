//go:build linux || darwin

package guardian

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/text/words"
)

func TestOutputIsInOrderAndInFewPieces(t *testing.T) {
	const lines = 1000
	dir := t.TempDir()
	c := shell(dir, fmt.Sprintf(`i=0; while [ $i -lt %d ]; do echo out $i; echo err $i >&2; i=$((i+1)); done`, lines))
	var pieces []string
	c.Output = func(piece []byte) { pieces = append(pieces, string(piece)) }
	expect(t, begin(t.Context(), start(t, dir), c), success)

	var want strings.Builder
	for i := range lines {
		fmt.Fprintf(&want, "out %d\nerr %d\n", i, i)
	}
	if got := strings.Join(pieces, ""); got != want.String() || len(pieces) > 20 {
		t.Errorf("got %d pieces: %q", len(pieces), got)
	}
}

func TestOutputComesWhileTheCommandRuns(t *testing.T) {
	dir := t.TempDir()
	open := newGate(t, dir)
	pieces := make(chan string, 2)
	c := shell(dir, "printf one; read x <gate; printf two")
	c.Output = func(piece []byte) { pieces <- string(piece) }
	running := begin(t.Context(), start(t, dir), c)

	first := await(t, "the first piece", pieces)
	open()
	expect(t, running, success)
	if second := await(t, "the second piece", pieces); first != "one" || second != "two" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestASlowOutputHoldsUpNoCommand(t *testing.T) {
	const printed = 50_000_000
	w := newWitness(t)
	g := start(t, w.dir)

	var output []byte
	slow, release := context.WithCancel(t.Context())
	defer release()
	c := shell(w.dir, opening+fmt.Sprintf("head -c %d /dev/zero; printf end; echo >&3", printed-3))
	c.Output = func(piece []byte) {
		<-slow.Done()
		output = append(output, piece...)
	}
	running := begin(t.Context(), g, c)
	w.line()
	if _, other := run(t, g, shell(w.dir, "echo other")); other != "other\n" {
		t.Errorf("another command printed %q", other)
	}

	release()
	expect(t, running, success)
	notice := "\n[hatbus left out 40,562,816 bytes of output here]\n"
	want := slices.Concat(make([]byte, 8<<20), []byte(notice), make([]byte, 1<<20-3), []byte("end"))
	if !bytes.Equal(output, want) {
		t.Errorf("got %d bytes with the text %q", len(output), bytes.ReplaceAll(output, []byte{0}, nil))
	}
}

func TestTheHeadAndTheTailAreExact(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	all := make([]byte, headSize+3*tailSize+17)
	_, _ = source.Read(all)
	all[headSize-1] = '\n'

	for _, size := range []int{0, 1, headSize, headSize + 1, headSize + tailSize, headSize + tailSize + 1, len(all)} {
		var got []byte
		output := boundedOutput{send: func(piece []byte) { got = append(got, piece...) }}
		for rest := all[:size]; len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(pieceSize))
			output.write(rest[:n])
			rest = rest[n:]
		}
		output.close()

		want := all[:size]
		if left := size - headSize - tailSize; left > 0 {
			notice := "[hatbus left out " + words.Count(left, "byte") + " of output here]\n"
			want = slices.Concat(all[:headSize], []byte(notice), all[size-tailSize:size])
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%d bytes gave %d, which are not the %d wanted", size, len(got), len(want))
		}
	}
}
