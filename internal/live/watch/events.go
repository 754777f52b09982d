package watch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

// Event is S3's notice that an object was written or removed.
type Event struct {
	// Key is the object's whole key, decoded.
	Bucket, Key string
	// Bytes is 0 for a removal.
	Bytes int64
	// ETag has no quotes. Sequencer orders the events of one key, as a hexadecimal number. Either may be empty.
	ETag, Sequencer string
	// At is 0 if the event gives no time.
	At        calendar.Time
	IsRemoval bool
}

// envelope holds the keys by which the forms of an event are told apart. Other JSON may have them with any type.
type envelope map[string]json.RawMessage

// text returns the value of a key, or "" if that is no string.
func (e envelope) text(key string) string {
	var value string
	if err := json.Unmarshal(e[key], &value); err != nil {
		return ""
	}
	return value
}

// subject is what an event is about. A record has it under "s3", and EventBridge under "detail".
type subject struct {
	Bucket struct{ Name string }
	Object struct {
		Key, ETag, Sequencer string
		Size                 int64
	}
}

// ParseEvents reads S3's event JSON: its own Records, which MinIO sends too, those wrapped by SNS, and EventBridge's
// form. It leaves out the events that neither write nor remove an object, such as s3:TestEvent or a change of tags.
// For other JSON, isS3 is false and there is no error.
func ParseEvents(body []byte) (events []Event, isS3 bool, err error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	var e envelope
	err = json.Unmarshal(body, &e)
	if _, isOtherJSON := errors.AsType[*json.UnmarshalTypeError](err); isOtherJSON {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("the notification is not JSON: %w", err)
	}

	switch {
	case e.text("Type") == "Notification":
		return parseWrapped(e.text("Message"))
	case e.text("Event") == "s3:TestEvent":
		return nil, true, nil
	case e.text("source") == "aws.s3":
		events, err = parseEventBridge(e)
		return events, true, err
	}
	return parseRecords(e["Records"])
}

// parseWrapped reads the message of an SNS notification, which may be any text.
func parseWrapped(message string) (events []Event, isS3 bool, err error) {
	if !json.Valid([]byte(message)) {
		return nil, false, nil
	}
	return ParseEvents([]byte(message))
}

func parseRecords(list json.RawMessage) (events []Event, isS3 bool, err error) {
	var records []envelope
	if isList := json.Unmarshal(list, &records) == nil; !isList {
		return nil, false, nil
	}

	for i, record := range records {
		if record["s3"] == nil {
			continue
		}
		isS3 = true

		// MinIO puts "s3:" before the name.
		name := strings.TrimPrefix(record.text("eventName"), "s3:")
		kind, action, _ := strings.Cut(name, ":")
		isWrite := kind == "ObjectCreated" && !isAboutMetadata(action)
		isRemoval := kind == "ObjectRemoved" || kind == "LifecycleExpiration"
		if name == "" {
			return nil, true, fmt.Errorf("record %d of the S3 event has no eventName", i+1)
		}
		if !isWrite && !isRemoval {
			continue
		}

		event, err := newEvent(record["s3"], record.text("eventTime"), isRemoval)
		if err != nil {
			return nil, true, fmt.Errorf("record %d of the S3 event %w", i+1, err)
		}
		events = append(events, event)
	}
	return events, isS3, nil
}

// isAboutMetadata detects what MinIO counts under ObjectCreated, though the content stays as it is.
func isAboutMetadata(action string) bool {
	return strings.HasSuffix(action, "Tagging") || action == "PutRetention" || action == "PutLegalHold"
}

func parseEventBridge(e envelope) ([]Event, error) {
	kind := e.text("detail-type")
	if kind != "Object Created" && kind != "Object Deleted" {
		return nil, nil
	}

	event, err := newEvent(e["detail"], e.text("time"), kind == "Object Deleted")
	if err != nil {
		return nil, fmt.Errorf("the S3 event %w", err)
	}
	return []Event{event}, nil
}

// newEvent reads an event's subject and time. Its error has no subject.
func newEvent(about json.RawMessage, at string, isRemoval bool) (Event, error) {
	var s subject
	if about != nil {
		if err := json.Unmarshal(about, &s); err != nil {
			return Event{}, fmt.Errorf("cannot be read: %w", err)
		}
	}
	if s.Bucket.Name == "" || s.Object.Key == "" {
		return Event{}, errors.New("lacks the bucket's name or the object's key")
	}
	if s.Object.Size < 0 {
		return Event{}, fmt.Errorf("has the size %d, which is negative", s.Object.Size)
	}
	key, err := url.QueryUnescape(s.Object.Key)
	if err != nil {
		return Event{}, fmt.Errorf("has the key %s, which is not URL-encoded", delimited.Quote(s.Object.Key))
	}

	event := Event{
		Bucket:    s.Bucket.Name,
		Key:       key,
		Bytes:     s.Object.Size,
		ETag:      strings.Trim(s.Object.ETag, `"`),
		Sequencer: s.Object.Sequencer,
		IsRemoval: isRemoval,
	}
	if at == "" {
		return event, nil
	}
	instant, err := time.Parse(time.RFC3339, at)
	if err != nil {
		return Event{}, fmt.Errorf("has the time %s, which is not like 2026-03-01T06:00:00Z", delimited.Quote(at))
	}
	event.At = calendar.TimeOf(instant)
	return event, nil
}
