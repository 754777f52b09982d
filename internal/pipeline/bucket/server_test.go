package bucket_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/pipeline/bucket"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/testtool"
)

// TestRealServer shares one server among its parts, since that takes seconds to start.
func TestRealServer(t *testing.T) {
	server := testtool.S3(t)
	testtool.Setenv(t, server.Env()...)

	t.Run("names", func(t *testing.T) { testNames(t, server) })
	t.Run("paging", func(t *testing.T) { testPaging(t, server) })
	t.Run("versions", func(t *testing.T) { testVersions(t, server) })
	t.Run("refusals", func(t *testing.T) { testRefusals(t, server) })
}

// names lists a location.
func names(ctx context.Context, location string) ([]string, error) {
	client, err := bucket.Open(location)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	var found []string
	for object, err := range client.Objects(ctx) {
		if err != nil {
			return nil, err
		}
		found = append(found, object.Name)
	}
	return found, nil
}

// arrivals returns a location's history, with each line as its name and its size.
func arrivals(t *testing.T, location string) (lines []string, notes string) {
	t.Helper()
	h, err := new(bucket.Listings).ReadHistory(t.Context(), location, history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range h.Lines {
		lines = append(lines, fmt.Sprint(line.Object, " ", line.Bytes))
	}
	return lines, strings.Join(h.Notes, "\n")
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func testNames(t *testing.T, server *testtool.S3Server) {
	t.Helper()
	odd := []string{"2026-03-01/$(x) ; y.csv", "2026-03-01/a+b %41&<c>.csv", "2026-03-01/çağrı 'x'.csv"}
	server.Create(t, "names")
	for _, name := range odd {
		server.Put(t, "names", "my orders/"+name, "x")
	}
	server.Put(t, "names", "my orders-old/2026-03-01/a.csv", "x")

	for _, location := range []string{"s3://names/my orders", "s3://names/my orders/"} {
		got, err := names(t.Context(), location)
		want(t, err, nil)
		want(t, got, odd)

		lines, _ := arrivals(t, location)
		want(t, lines, []string{odd[0] + " 1", odd[1] + " 1", odd[2] + " 1"})
	}

	got, err := names(t.Context(), "s3://names/nothing/")
	want(t, err, nil)
	want(t, got, nil)
	_, err = new(bucket.Listings).ReadHistory(t.Context(), "s3://names/my*", history.Options{})
	wantError(t, err, "s3://names/my*: there are no objects below it")
}

func testPaging(t *testing.T, server *testtool.S3Server) {
	t.Helper()
	server.Create(t, "pages")
	var all, lines []string
	for i := range 1005 {
		name := fmt.Sprintf("dt=2026-03-%02d/part %04d+.csv", 1+i/300, i)
		server.Put(t, "pages", name, "x")
		all = append(all, name)
		lines = append(lines, name+" 1")
	}

	got, err := names(t.Context(), "s3://pages")
	want(t, err, nil)
	want(t, got, all)
	got, _ = arrivals(t, "s3://pages")
	want(t, got, lines)

	// A listing that is cut short between two pages must not pass for a whole one.
	client, err := bucket.Open("s3://pages")
	want(t, err, nil)
	defer client.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range client.Objects(ctx) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled listing ended with %v", last)
	}
}

func testVersions(t *testing.T, server *testtool.S3Server) {
	t.Helper()
	server.Create(t, "versions")
	server.KeepVersions(t, "versions")
	for _, content := range []string{"1", "22", "333"} {
		server.Put(t, "versions", "in/2026-03-01/$(x) ; y.csv", content)
	}
	server.Put(t, "versions", "in/2026-03-02/b.csv", "4444")
	server.Remove(t, "versions", "in/2026-03-02/b.csv")

	// These are written within one second, so only their order says which is the last.
	lines, notes := arrivals(t, "s3://versions/in")
	const name = "2026-03-01/$(x) ; y.csv"
	want(t, lines, []string{name + " 1", name + " 2", name + " 3", "2026-03-02/b.csv 4"})
	want(t, notes, `left out 1 delete marker and kept any version from before: "2026-03-02/b.csv"`)

	for status, note := range map[int]string{
		http.StatusForbidden:      "listing versions is denied (allow s3:ListBucketVersions)",
		http.StatusNotImplemented: "the server does not list versions",
	} {
		t.Setenv("AWS_ENDPOINT_URL", refusingVersions(t, server, status))
		lines, notes = arrivals(t, "s3://versions/in")
		want(t, lines, []string{name + " 3"})
		want(t, notes, note+", so only the last write of each object shows")
	}
}

// refusingVersions returns an endpoint that is the server's, but answers a listing of versions with a status.
func refusingVersions(t *testing.T, server *testtool.S3Server, status int) string {
	t.Helper()
	target, err := url.Parse(server.URL)
	want(t, err, nil)

	proxy := httputil.NewSingleHostReverseProxy(target)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("versions") {
			w.WriteHeader(status)
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

func serve(t *testing.T, handler http.HandlerFunc) (endpoint string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func testRefusals(t *testing.T, server *testtool.S3Server) {
	t.Helper()
	server.Create(t, "private")
	for _, c := range []struct{ name, location, variable, want string }{
		{"no bucket", "s3://missing/a", "AWS_REGION=us-east-1", "s3://missing/a/: there is no such bucket"},
		{"no bucket and no region", "s3://missing/a", "AWS_REGION=", "there is no such bucket"},
		{"no right", "s3://private", "AWS_ACCESS_KEY_ID=" + testtool.S3Stranger, "access is denied"},
		{"unknown key", "s3://private", "AWS_ACCESS_KEY_ID=nobody", "does not know the access key"},
		{"wrong secret", "s3://private", "AWS_SECRET_ACCESS_KEY=" + server.Secret + "x", "the secret key is wrong"},
	} {
		t.Run(c.name, func(t *testing.T) {
			testtool.Setenv(t, c.variable)
			_, listErr := names(t.Context(), c.location)
			_, historyErr := new(bucket.Listings).ReadHistory(t.Context(), c.location, history.Options{})
			for _, err := range []error{listErr, historyErr} {
				wantError(t, err, c.want)
				if strings.Contains(err.Error(), server.Secret) {
					t.Errorf("the error holds the secret: %v", err)
				}
			}
		})
	}
}
