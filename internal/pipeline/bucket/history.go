package bucket

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// Listings lists each location once, however often its history is read. The zero value is ready.
type Listings struct {
	byLocation map[string]listing
}

// listing is all that a location's history is made of.
type listing struct {
	versions []history.Version
	// note says why only the latest versions are there, or is empty.
	note string
}

// Input is the standard input of a command that loads its scenario many times. It brings along the listings of the
// earlier loads, so that every load sees the same history, though a bucket changes meanwhile.
type Input struct {
	io.Reader
	Listings *Listings
}

// ReadHistory takes each version of each object below s3://BUCKET/PREFIX to have arrived when it was written. If the
// versions cannot be listed, it takes the objects as they are now, and says so in a note.
func (l *Listings) ReadHistory(ctx context.Context, location string, opts history.Options) (*history.History, error) {
	found, isListed := l.byLocation[location]
	if !isListed {
		var err error
		found, err = listVersions(ctx, location)
		if err != nil {
			return nil, err
		}
		if l.byLocation == nil {
			l.byLocation = map[string]listing{}
		}
		l.byLocation[location] = found
	}

	h, err := history.ReadBucket(found.versions, location, opts)
	if err == nil && found.note != "" {
		h.Notes = append(h.Notes, found.note)
	}
	return h, err
}

func listVersions(ctx context.Context, location string) (listing, error) {
	c, err := Open(location)
	if err != nil {
		return listing{}, err
	}
	defer c.Close()

	versions, err := collect(c.Versions(ctx))
	var why string
	switch {
	case errors.Is(err, errDenied):
		why = "listing versions is denied (allow s3:ListBucketVersions)"
	case errors.Is(err, errUnsupported):
		why = "the server does not list versions"
	default:
		return listing{versions: versions}, err
	}

	versions, err = collect(c.Objects(ctx))
	return listing{versions: versions, note: why + ", so only the last write of each object shows"}, err
}

// collect stops at the first version that is too many for a history, which then refuses the list.
func collect(objects iter.Seq2[Object, error]) (versions []history.Version, _ error) {
	for o, err := range objects {
		if err != nil {
			return nil, err
		}
		versions = append(versions, history.Version{
			Name:           o.Name,
			Bytes:          o.Bytes,
			Written:        o.Modified,
			IsDeleteMarker: o.IsDeleteMarker,
		})
		if len(versions) > history.MaxLines {
			break
		}
	}
	return versions, nil
}
