package bus

// A message that is larger than the server's max_payload travels in numbered parts.

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
)

const (
	// headerPart holds a part's number, the count of parts and a key that they share, in the form of partFormat.
	headerPart = "Hatbus-Part"
	partFormat = "%d/%d %s"

	// headerRoom is left free for the headers, which count against max_payload too.
	// The longest of them holds the names of a stream and a consumer.
	headerRoom = 1024
)

// fits reports whether a message can be sent whole.
func fits(msg *nats.Msg, maxPayload int64) bool {
	return len(msg.Data) <= int(maxPayload)-headerRoom
}

// split cuts a message into parts that fit. key tells them from the parts of other messages.
func split(msg *nats.Msg, maxPayload int64, key string) []*nats.Msg {
	chunks := slices.Collect(slices.Chunk(msg.Data, int(maxPayload)-headerRoom))
	id := msg.Header.Get(nats.MsgIdHdr)

	parts := make([]*nats.Msg, len(chunks))
	for i, data := range chunks {
		header := nats.Header{}
		maps.Copy(header, msg.Header)
		header.Set(headerPart, fmt.Sprintf(partFormat, i+1, len(chunks), key))
		if id != "" {
			// Under one ID, the stream would drop all parts but the first as duplicates.
			header.Set(nats.MsgIdHdr, fmt.Sprintf("%s.%d", id, i+1))
		}

		parts[i] = &nats.Msg{Subject: msg.Subject, Reply: msg.Reply, Header: header, Data: data}
	}
	return parts
}

// joiner holds the parts that have come, by their key and their number. They may come twice, and in any order.
type joiner map[string]map[int][]byte

// join takes a message or a part of one, and returns the whole of the data once that is there.
func (j joiner) join(header nats.Header, data []byte) (whole []byte, isWhole bool) {
	mark := header.Get(headerPart)
	if mark == "" {
		return data, true
	}

	var (
		number, count int
		key           string
	)
	if _, err := fmt.Sscanf(mark, partFormat, &number, &count, &key); err != nil {
		return nil, false
	}

	parts := j[key]
	if parts == nil {
		parts = map[int][]byte{}
		j[key] = parts
	}
	parts[number] = data
	if len(parts) < count {
		return nil, false
	}
	delete(j, key)

	var joined bytes.Buffer
	for _, number := range slices.Sorted(maps.Keys(parts)) {
		joined.Write(parts[number])
	}
	return joined.Bytes(), true
}
