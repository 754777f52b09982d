package bucket

import (
	"context"
	"errors"
	"iter"

	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// ReadHistory takes each version of each object below s3://BUCKET/PREFIX to have arrived when it was written. If the
// versions cannot be listed, it takes the objects as they are now, and says so in a note.
func ReadHistory(ctx context.Context, location string, opts history.Options) (*history.History, error) {
	c, err := Open(location)
	if err != nil {
		return nil, err
	}
	defer c.Close()

	h, err := history.ReadBucket(asVersions(c.Versions(ctx)), location, opts)
	var why string
	switch {
	case errors.Is(err, errDenied):
		why = "listing versions is denied (allow s3:ListBucketVersions)"
	case errors.Is(err, errUnsupported):
		why = "the server does not list versions"
	default:
		return h, err
	}

	h, err = history.ReadBucket(asVersions(c.Objects(ctx)), location, opts)
	if err != nil {
		return nil, err
	}
	h.Notes = append(h.Notes, why+", so only the last write of each object shows")
	return h, nil
}

func asVersions(objects iter.Seq2[Object, error]) iter.Seq2[history.Version, error] {
	return func(yield func(history.Version, error) bool) {
		for o, err := range objects {
			version := history.Version{Name: o.Name, Bytes: o.Bytes, Written: o.Modified, IsDeleteMarker: o.IsDeleteMarker}
			if !yield(version, err) {
				return
			}
		}
	}
}
