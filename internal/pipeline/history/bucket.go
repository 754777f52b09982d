package history

import (
	"iter"
	"time"
)

// Version is one version of an object in a bucket.
type Version struct {
	Name           string
	Bytes          int64
	Written        time.Time
	IsDeleteMarker bool
}

// ReadBucket takes each version to have arrived when it was written. Errors call the bucket name.
func ReadBucket(versions iter.Seq2[Version, error], name string, opts Options) (*History, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}

	l := newListing(format{name: "a bucket"}, name, noLine, opts)
	var deleted sample
	for v, err := range versions {
		switch {
		case err != nil:
		case v.IsDeleteMarker:
			deleted.add(v.Name)
			err = l.count()
		default:
			err = l.addModified(v.Name, v.Written, v.Bytes)
		}
		if err != nil {
			return nil, err
		}
	}

	if l.seen == 0 {
		return nil, l.errorf(0, "there are no objects below it: check the prefix, which is a folder and no pattern")
	}
	l.noteDeleted(deleted)
	return l.finish()
}
