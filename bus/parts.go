package bus

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
)

// headerPart marks a piece of a message that is larger than the server's
// max_payload. It holds the piece's number, their count and a key that they share.
const headerPart = "Hatbus-Part"

// headerRoom is left for the headers, which count against max_payload too.
// The longest holds the names of a stream and a consumer.
const headerRoom = 1024

func fits(msg *nats.Msg, maxPayload int64) bool { return len(msg.Data) <= int(maxPayload)-headerRoom }

// split returns msg in pieces that the server takes. Most messages are one. key is called only if there are more.
func split(msg *nats.Msg, maxPayload int64, key func() string) []*nats.Msg {
	if fits(msg, maxPayload) {
		return []*nats.Msg{msg}
	}
	size := int(maxPayload) - headerRoom
	var parts []*nats.Msg
	shared, count := key(), (len(msg.Data)+size-1)/size
	for data := range slices.Chunk(msg.Data, size) {
		part := &nats.Msg{Subject: msg.Subject, Reply: msg.Reply, Header: nats.Header{}, Data: data}
		maps.Copy(part.Header, msg.Header)
		part.Header.Set(headerPart, fmt.Sprintf("%d/%d %s", len(parts)+1, count, shared))
		if id := msg.Header.Get(nats.MsgIdHdr); id != "" {
			part.Header.Set(nats.MsgIdHdr, fmt.Sprintf("%s.%d", id, len(parts)+1))
		}
		parts = append(parts, part)
	}
	return parts
}

// joiner puts pieces together again. They may come twice, and in any order.
type joiner map[string]map[int][]byte

// join returns a message's data once all of it is there.
func (j joiner) join(header nats.Header, data []byte) ([]byte, bool) {
	mark := header.Get(headerPart)
	if mark == "" {
		return data, true
	}
	var (
		number, count int
		key           string
	)
	if _, err := fmt.Sscanf(mark, "%d/%d %s", &number, &count, &key); err != nil {
		return nil, false
	}
	if j[key] == nil {
		j[key] = map[int][]byte{}
	}
	pieces := j[key]
	if pieces[number] = data; len(pieces) < count {
		return nil, false
	}
	delete(j, key)
	var whole bytes.Buffer
	for _, number := range slices.Sorted(maps.Keys(pieces)) {
		whole.Write(pieces[number])
	}
	return whole.Bytes(), true
}
