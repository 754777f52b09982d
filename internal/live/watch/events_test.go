package watch

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

func record(name, object string) string {
	return fmt.Sprintf(`{"eventVersion": "2.1", "eventSource": "aws:s3", "eventTime": "2026-03-02T01:00:00.250Z",
		"eventName": %q, "s3": {"bucket": {"name": "lake"}, "object": %s}}`, name, object)
}

func records(name, object string) string { return `{"Records": [` + record(name, object) + `]}` }

func bridged(kind, object string) string {
	return fmt.Sprintf(`{"version": "0", "detail-type": %q, "source": "aws.s3", "time": "2026-03-02T01:00:00.25Z",
		"detail": {"bucket": {"name": "lake"}, "object": %s}}`, kind, object)
}

func wrapped(message string) string {
	return `{"Type": "Notification", "Message": ` + strconv.Quote(message) + `}`
}

func TestParseEvents(t *testing.T) {
	const (
		key     = `"key": "dt%3D2026-03-01/%24%28x%29+%3B+y%2B.csv", "sequencer": "0A"`
		object  = `{` + key + `, "size": 5, "eTag": "e1"}`
		removed = `{` + key + `}`
	)
	at := calendar.TimeOf(time.Date(2026, 3, 2, 1, 0, 0, 250e6, time.UTC))
	write := Event{Bucket: "lake", Key: "dt=2026-03-01/$(x) ; y+.csv", Bytes: 5, ETag: "e1", Sequencer: "0A", At: at}
	removal := Event{Bucket: "lake", Key: write.Key, Sequencer: "0A", At: at, IsRemoval: true}

	for body, wanted := range map[string][]Event{
		records("ObjectCreated:Put", object):                              {write},
		records("ObjectRemoved:DeleteMarkerCreated", removed):             {removal},
		records("LifecycleExpiration:Delete", removed):                    {removal},
		wrapped(records("ObjectCreated:CompleteMultipartUpload", object)): {write},
		bridged("Object Created", `{`+key+`, "size": 5, "etag": "e1"}`):   {write},
		wrapped(bridged("Object Deleted", removed)):                       {removal},

		`{"EventName": "s3:ObjectCreated:Put", "Key": "lake/a", "Records": [` + record("s3:ObjectCreated:Put", object) +
			`,` + record("s3:ObjectRemoved:Delete", removed) + `]}`: {write, removal},

		records("ObjectTagging:Put", object):                         nil,
		records("s3:ObjectCreated:PutTagging", object):               nil,
		records("s3:ObjectAccessed:Get", object):                     nil,
		bridged("Object Restore Completed", object):                  nil,
		`{"Service": "Amazon S3", "Event": "s3:TestEvent"}`:          nil,
		wrapped(`{"Service": "Amazon S3", "Event": "s3:TestEvent"}`): nil,
	} {
		events, isS3, err := ParseEvents([]byte(body))
		if !isS3 || err != nil {
			t.Errorf("%s: isS3 is %v, and the error %v", body, isS3, err)
		}
		want(t, events, wanted)
	}
}

func TestOtherJSONIsNoEvent(t *testing.T) {
	for _, body := range []string{
		`{"period": "2026-03-01", "source": "orders"}`, `{"Records": 7, "Type": 1}`, `{"Records": [{"kinesis": {}}]}`,
		`[1]`, `null`, `"text"`, wrapped("hello"),
	} {
		events, isS3, err := ParseEvents([]byte(body))
		if events != nil || isS3 || err != nil {
			t.Errorf("%s gave %v, %v and %v", body, events, isS3, err)
		}
	}
}

func TestBadEvents(t *testing.T) {
	for body, wanted := range map[string]string{
		``:                          "is not JSON",
		`{"Records": [`:             "is not JSON",
		`{"Records": [{"s3": {}}]}`: "record 1 of the S3 event has no eventName",
		records("ObjectCreated:Put", `{"size": 1}`):                "lacks the bucket's name or the object's key",
		records("ObjectCreated:Put", `{"key": "100%"}`):            `"100%", which is not URL-encoded`,
		records("ObjectCreated:Put", `{"key": "a", "size": -1}`):   "negative",
		bridged("Object Created", `{"key": "a", "size": "large"}`): "cannot be read",
	} {
		_, _, err := ParseEvents([]byte(body))
		wantError(t, err, wanted)
	}
}

func TestPlace(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(t, err)
	daily := history.Options{Zone: berlin, Every: calendar.Daily}
	hourly := history.Options{Zone: berlin, Every: calendar.Hourly}
	at := func(hour int) calendar.Time { return calendar.TimeOf(time.Date(2026, 3, 1, hour, 0, 0, 0, berlin)) }

	for wanted, labels := range map[Object]history.Options{
		{Name: "dt=2026-03-01/a.csv", Period: at(0)}:                    daily,
		{Name: "dt=2026-03-01/_SUCCESS", Period: at(0), IsMarker: true}: daily,
		{Name: "2026-03-01-05.csv", Period: at(5)}:                      hourly,
		{Name: "03-01-2026.csv", Period: at(0)}:                         {Zone: berlin, DateOrder: "mdy"},
		// Among hours, this is an hour like any other, though it looks like a date when it comes alone.
		{Name: "2026-03-01T00:00:00Z.json", Period: at(1)}: hourly,
	} {
		object, isData, err := Place(wanted.Name, labels)
		check(t, err)
		want(t, isData, true)
		want(t, object, wanted)
	}

	for _, name := range []string{"dt=2026-03-01/.a.crc", "_temporary/20260301/a", "dt=2026-03-01/"} {
		_, isData, err := Place(name, daily)
		check(t, err)
		want(t, isData, false)
	}

	for name, wanted := range map[string]string{
		"a.csv":                        `the object "a.csv" has no date in its path`,
		"":                             "has no date",
		"2026-03-01_vs_2026-04-07.csv": "has two dates",
		"03-04-2026.csv":               "is ambiguous",
		"20260301\xff":                 "is not in UTF-8",
	} {
		_, _, err := Place(name, daily)
		wantError(t, err, wanted)
	}
}
