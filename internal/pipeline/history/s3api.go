package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\]"]|$)|null\s*$)`)

	errNotS3API = errors.New("this JSON is not a listing of objects with Key and LastModified")

	// pageKeys are what an answer of aws s3api may have beside its lists. An answer about no objects has only these.
	pageKeys = strings.Fields(`Name Prefix Delimiter MaxKeys KeyCount IsTruncated EncodingType StartAfter RequestCharged
		NextToken ContinuationToken NextContinuationToken Marker NextMarker KeyMarker NextKeyMarker VersionIdMarker
		NextVersionIdMarker ResponseMetadata`)
)

func startsJSON(head []byte) bool { return jsonStart.Match(head) }

// s3Object is an item of any list in an answer of aws s3api. A CommonPrefix has only Prefix.
type s3Object struct {
	Key, LastModified, Prefix string
	Size                      int64
}

// s3Reader reads the answers of aws s3api, one object at a time.
type s3Reader struct {
	*listing
	json    *json.Decoder
	input   *jsonInput
	deleted sample
	// truncated is set if the latest page says that another follows.
	truncated bool
	// hasLists is set once a list that aws writes has begun. foreignKey is the first key that aws does not write.
	hasLists   bool
	foreignKey string
	// start holds the first bytes of the file, from which an error guesses what else it is.
	start []byte
}

func readS3API(text *delimited.Text, opts Options) (*History, error) {
	r := &s3Reader{input: &jsonInput{text: text}, start: startOf(text.Head())}
	r.json = json.NewDecoder(r.input)
	objectsV2 := format{name: "aws s3api list-objects-v2", recursion: "leave out --delimiter"}
	r.listing = newListing(objectsV2, text.Name(), r.currentLine, opts)

	for {
		start, err := r.json.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			err = r.explain(err)
		case start == json.Delim('{'):
			err = r.readPage()
		default:
			// This is what --query Contents leaves.
			err = r.readList(start, r.addObject)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.isForeign() {
		return nil, r.explain(errNotS3API)
	}

	r.noteDeleted(r.deleted)
	if r.truncated {
		r.warnf("the last page says that more follow, so files are missing: " +
			"list again without --max-items, --max-keys or --no-paginate")
	}
	return r.finish()
}

// isForeign reports whether all that has been read so far speaks for some other program's JSON.
func (r *s3Reader) isForeign() bool { return r.foreignKey != "" && !r.hasLists }

func (r *s3Reader) readPage() error {
	r.truncated = false
	for {
		key, err := r.json.Token()
		if err != nil || key == json.Delim('}') {
			return r.explain(err)
		}
		if err := r.readField(key); err != nil {
			return err
		}
	}
}

func (r *s3Reader) readField(key json.Token) error {
	add := r.addObject
	switch key {
	case "Contents":
	case "Versions":
		r.format.name = "aws s3api list-object-versions"
	case "DeleteMarkers":
		r.format.name = "aws s3api list-object-versions"
		add = r.addDeleteMarker
	case "CommonPrefixes":
		add = r.addPrefix
	case "Key":
		return r.explain(errNotS3API)
	default:
		return r.skipField(key)
	}

	r.hasLists = true
	start, err := r.json.Token()
	if err != nil {
		return r.explain(err)
	}
	return r.readList(start, add)
}

func (r *s3Reader) skipField(key json.Token) error {
	name, _ := key.(string)
	if r.foreignKey == "" && !slices.Contains(pageKeys, name) {
		r.foreignKey = name
	}

	var value json.RawMessage
	if err := r.json.Decode(&value); err != nil {
		return r.explain(err)
	}
	if key == "IsTruncated" && string(value) == "true" || key == "NextToken" && string(value) != "null" {
		r.truncated = true
	}
	return nil
}

// readList reads the rest of the list, or the null, that starts with start.
func (r *s3Reader) readList(start json.Token, add func(*s3Object) error) error {
	if start == nil {
		return nil
	}
	if start != json.Delim('[') {
		return r.explain(errNotS3API)
	}

	var object s3Object
	for r.json.More() {
		object = s3Object{Size: -1}
		r.input.sinceObject = 0
		if err := r.json.Decode(&object); err != nil {
			return r.explain(err)
		}
		if err := add(&object); err != nil {
			return err
		}
	}

	_, err := r.json.Token()
	return r.explain(err)
}

func (r *s3Reader) addObject(o *s3Object) error {
	if o.Key == "" || o.LastModified == "" || o.Size < -1 {
		return r.explain(errNotS3API)
	}
	at, err := r.readTime("LastModified", o.LastModified)
	if err != nil {
		return err
	}
	return r.addFile(o.Key, at, o.Size)
}

func (r *s3Reader) addDeleteMarker(o *s3Object) error {
	r.deleted.add(o.Key)
	return r.count()
}

func (r *s3Reader) addPrefix(o *s3Object) error {
	r.unopened.add(o.Prefix)
	return r.count()
}

// explain gives an error its line and a next step. It returns nil for nil.
func (r *s3Reader) explain(err error) error {
	if err == nil {
		return nil
	}
	if r.isForeign() {
		reason := "it is JSON with the key " + delimited.Quote(r.foreignKey) + ", and lists no objects"
		return r.errorf(1, "%w", noHistory(r.start, reason))
	}

	line := r.currentLine()
	_, isBroken := errors.AsType[*json.SyntaxError](err)
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isBroken:
		return r.errorf(line,
			"the JSON is broken here or just below (%w): save the listing again, with nothing else in the file", err)
	case isWrongType && wrong.Field != "":
		return r.errorf(line,
			"%s is a JSON %.40s, which aws does not write there: give the output of aws s3api as it is",
			wrong.Field, wrong.Value)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return r.errorf(line, "the JSON is cut off, so files are missing: run the command again, and let it finish")
	case !isWrongType && !errors.Is(err, errNotS3API):
		return r.errorf(line, "%w", err)
	case r.seen == 0:
		return r.errorf(line, "%w", noHistory(r.start, errNotS3API.Error()))
	}
	return r.errorf(line, "%w: give the output of aws s3api list-objects-v2 or list-object-versions, with no --query",
		errNotS3API)
}

// currentLine returns the line on which the latest token or object ends.
func (r *s3Reader) currentLine() int {
	ahead, _ := io.ReadAll(r.json.Buffered()) // it is in memory
	return 1 + r.input.lineFeeds - bytes.Count(ahead, []byte("\n"))
}

// jsonInput counts lines, which a decoder does not, and keeps one value from filling the memory.
type jsonInput struct {
	text      io.Reader
	lineFeeds int
	// sinceObject counts the bytes read since the current object began.
	sinceObject int
}

func (in *jsonInput) Read(p []byte) (int, error) {
	if in.sinceObject > delimited.MaxRow {
		return 0, errors.New("a value is longer than the limit of 64 MiB: give the output of aws s3api as it is")
	}

	n, err := in.text.Read(p)
	in.lineFeeds += bytes.Count(p[:n], []byte("\n"))
	in.sinceObject += n
	return n, err
}
