package bucket

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
)

var errNoListing = errors.New("it is no listing")

// listingGuard refuses an answer to a listing that is some other document, such as a proxy's page to sign in. The
// library would take that for an empty bucket.
type listingGuard struct{ next http.RoundTripper }

func (g listingGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	query := request.URL.Query()
	if err != nil || response.StatusCode != http.StatusOK || !query.Has("list-type") && !query.Has("versions") {
		return response, err
	}

	body := bufio.NewReader(response.Body)
	start, _ := body.Peek(body.Size()) // a short body is no error
	if !bytes.Contains(start, []byte("<ListBucket")) && !bytes.Contains(start, []byte("<ListVersions")) {
		_ = response.Body.Close()
		return nil, errNoListing
	}

	response.Body = struct {
		io.Reader
		io.Closer
	}{Reader: body, Closer: response.Body}
	return response, nil
}
