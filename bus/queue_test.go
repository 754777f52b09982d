package bus

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// The batches are published by hand, as a retry or a stall would leave them.
func TestQueueDropsRepeatsAndFailsOnAGap(t *testing.T) {
	q, err := OpenQueue(zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	for numbers, want := range map[string]string{"11213": "123", "1243": "12: batch 4 came where 3 was due"} {
		got := make([]byte, 3)
		err := q.Carry(t.Context(), func(ctx context.Context, to io.Writer) (err error) {
			for number := range strings.SplitSeq(numbers, "") {
				to.(*batchWriter).window <- struct{}{}
				if _, err = q.js.PublishMsg(ctx, &nats.Msg{Subject: queueSubject, Data: []byte(number), Header: nats.Header{headerBatch: {number}}}); err != nil {
					break
				}
			}
			return err
		}, func(_ context.Context, from io.Reader) error {
			size, err := io.ReadFull(from, got)
			got = got[:size]
			return err
		})
		if err != nil {
			got = append(got, ": "+err.Error()...)
		}
		if !strings.HasPrefix(string(got), want) {
			t.Errorf("the batches %s gave %q, want %q", numbers, got, want)
		}
	}
}
