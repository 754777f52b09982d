package bucket

import (
	"errors"
	"fmt"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const scheme = "s3://"

// Location is a folder in a bucket.
type Location struct {
	Bucket string
	// Prefix is empty, or ends in a slash.
	Prefix string
}

// IsLocation reports whether a path is meant for a bucket, and not for a file.
func IsLocation(path string) bool {
	return len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme)
}

// Parse reads s3://BUCKET/PREFIX. The prefix is taken as it is written, with no escapes and no patterns.
func Parse(text string) (Location, error) {
	if !IsLocation(text) {
		return Location{}, fmt.Errorf("%.60q is not like s3://BUCKET/PREFIX", text)
	}
	name, prefix, _ := strings.Cut(text[len(scheme):], "/")

	// A secret key may hold a slash, so the @ after it can be in the prefix.
	if strings.Contains(name, "@") || strings.Contains(name, ":") && strings.Contains(prefix, "@") {
		return Location{}, errors.New("an s3:// location cannot hold credentials: " +
			"give s3://BUCKET/PREFIX, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if strings.Contains(name, ":") {
		return Location{}, errors.New("an s3:// location starts with the bucket, and not with a host and a port: " +
			"give s3://BUCKET/PREFIX, and put the server's address in AWS_ENDPOINT_URL")
	}
	if s3utils.CheckValidBucketName(name) != nil {
		return Location{}, fmt.Errorf("%.80q is not like s3://BUCKET/PREFIX: "+
			"a bucket's name has 3 to 63 letters, digits, dots and dashes", text)
	}

	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	if s3utils.CheckValidObjectNamePrefix(prefix) != nil {
		return Location{}, fmt.Errorf("the prefix of %.80q is not UTF-8, or is longer than 1,024 bytes", text)
	}
	return Location{Bucket: name, Prefix: prefix}, nil
}

func (l Location) String() string { return scheme + l.Bucket + "/" + l.Prefix }

// Name returns a key relative to the location, or false if the key lies outside of it.
func (l Location) Name(bucket, key string) (name string, isInside bool) {
	name, isInside = strings.CutPrefix(key, l.Prefix)
	if !isInside || bucket != l.Bucket || name == "" {
		return "", false
	}
	return name, true
}
