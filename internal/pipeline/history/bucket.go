package history

import "time"

// Version is one version of an object in a bucket.
type Version struct {
	Name           string
	Bytes          int64
	Written        time.Time
	IsDeleteMarker bool
}

// ReadBucket takes each version to have arrived when it was written. Errors call the bucket name.
func ReadBucket(versions []Version, name string, opts Options) (*History, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}

	l := newListing(format{name: "a bucket"}, name, noLine, opts)
	var deleted sample
	for _, v := range versions {
		var err error
		if v.IsDeleteMarker {
			deleted.add(v.Name)
			err = l.count()
		} else {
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
