package watch

import (
	"context"

	"github.com/hatbus/hatbus/internal/pipeline/bucket"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// bucketStore lists a prefix in a bucket.
type bucketStore struct {
	client *bucket.Client
}

func (s bucketStore) list(ctx context.Context) (*listing, error) {
	// Listings are seconds or minutes apart, and a source has no end at which a connection could be closed.
	defer s.client.Close()

	found := &listing{}
	for o, err := range s.client.Objects(ctx) {
		if err != nil {
			return nil, err
		}
		found.files = append(found.files, file{
			name:     o.Name,
			bytes:    o.Bytes,
			modified: calendar.TimeOf(o.Modified),
			stamp:    stampOf(o.Bytes, o.Modified, o.ETag),
		})
	}
	return found, nil
}
