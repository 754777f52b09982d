package bucket_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/bucket"
	"github.com/hatbus/hatbus/internal/testtool"
)

const secret = "do-not-show"

// showSigner answers a listing with one object, whose name is the access key and the region of the request.
func showSigner(w http.ResponseWriter, r *http.Request) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	page := "<ListBucketResult><Contents><Key>" + scope[0] + " " + scope[2] + "</Key></Contents></ListBucketResult>"
	_, _ = io.WriteString(w, page) //nolint:gosec // only the test reads it
}

func wantSigner(t *testing.T, signer string) {
	t.Helper()
	got, err := names(t.Context(), "s3://lake")
	want(t, err, nil)
	want(t, got, []string{signer})
}

// setFile points a variable at a new file.
func setFile(t *testing.T, variable, text string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	want(t, os.WriteFile(path, []byte(text), 0o600), nil)
	t.Setenv(variable, path)
}

func TestParse(t *testing.T) {
	for text, wanted := range map[string]string{
		"s3://lake":           "s3://lake/",
		"S3://lake/a/b":       "s3://lake/a/b/",
		"s3://lake/a%20b?c#/": "s3://lake/a%20b?c#/",
		"s3://lake/me@host":   "s3://lake/me@host/",
	} {
		location, err := bucket.Parse(text)
		want(t, err, nil)
		want(t, location.String(), wanted)
	}

	for text, wanted := range map[string]string{
		"s3://":                           "a bucket's name has 3 to 63",
		"s3:///orders":                    "a bucket's name has 3 to 63",
		"s3://my lake/":                   "a bucket's name has 3 to 63",
		"s3://store:9000/lake":            "put the server's address in AWS_ENDPOINT_URL",
		"s3://key:" + secret + "@lake":    "cannot hold credentials",
		"s3://key:" + secret + "/2@lake/": "cannot hold credentials",
		"s3://lake/\xff":                  "is not UTF-8",
	} {
		_, err := bucket.Parse(text)
		wantError(t, err, wanted)
		want(t, strings.Contains(err.Error(), secret), false)
	}
}

func TestProfiles(t *testing.T) {
	endpoint := serve(t, showSigner)
	testtool.Setenv(t, testtool.S3Env(endpoint, "", "")...)
	t.Setenv("AWS_REGION", "")
	setFile(t, "AWS_CONFIG_FILE", "[default]\nregion = eu-west-1\n[profile etl]\nregion = eu-north-1\n")
	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "[default]\naws_access_key_id = mine\naws_secret_access_key = a\n"+
		"[etl]\naws_access_key_id = etl\naws_secret_access_key = b\n")
	wantSigner(t, "mine eu-west-1")

	t.Setenv("AWS_PROFILE", "etl")
	wantSigner(t, "etl eu-north-1")

	testtool.Setenv(t, "AWS_ACCESS_KEY_ID=variable", "AWS_SECRET_ACCESS_KEY=c", "AWS_DEFAULT_REGION=sa-east-1")
	wantSigner(t, "variable sa-east-1")
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ variable, config, want string }{
		{variable: "AWS_SECRET_ACCESS_KEY=", want: "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set"},
		{variable: "AWS_PROFILE=etl", want: `AWS_PROFILE is "etl", but neither`},
		{variable: "AWS_REGION=eu west", want: "is not like eu-central-1"},
		{variable: "AWS_ENDPOINT_URL=store:9000", want: "must be like https://HOST"},
		{variable: "AWS_ENDPOINT_URL=http://me:" + secret + "@store", want: "with no user and no path"},
		{variable: "AWS_PROFILE=", config: "[default]\n" + secret + "\n", want: "has a line that is neither"},
	} {
		t.Run(c.want, func(t *testing.T) {
			testtool.Setenv(t, testtool.S3Env(serve(t, showSigner), "key", secret)...)
			testtool.Setenv(t, c.variable)
			setFile(t, "AWS_CONFIG_FILE", c.config)

			_, err := bucket.Open("s3://lake")
			wantError(t, err, c.want)
			want(t, strings.Contains(err.Error(), secret), false)
		})
	}
}

func TestRolesAreAskedOnlyWhenTold(t *testing.T) {
	var asked atomic.Int32
	roles := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if strings.HasSuffix(r.URL.Path, "/") || r.Method == http.MethodPut {
			_, _ = io.WriteString(w, "instance")
			return
		}
		role := map[bool]string{true: "container", false: "instance"}[r.URL.Path == "/container"]
		_, _ = fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "s"}`, role)
	})
	testtool.Setenv(t, testtool.S3Env(serve(t, showSigner), "", "")...)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", roles)

	// Open connects nowhere, so it must be what refuses.
	for _, disabled := range []string{"", "true"} {
		t.Setenv("AWS_EC2_METADATA_DISABLED", disabled)
		_, err := bucket.Open("s3://lake")
		wantError(t, err, "there are no AWS credentials")
	}
	want(t, asked.Load(), 0)

	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	wantSigner(t, "instance us-east-1")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", roles+"/container")
	wantSigner(t, "container us-east-1")

	// A profile that cannot be used is not passed over for another identity.
	setFile(t, "AWS_CONFIG_FILE", "[default]\nrole_arn = arn:aws:iam::1:role/etl\n")
	_, err := bucket.Open("s3://lake")
	wantError(t, err, `the profile "default" assumes a role`)
	setFile(t, "AWS_CONFIG_FILE", "[default]\naws_access_key_id = half\n")
	_, err = names(t.Context(), "s3://lake")
	wantError(t, err, `no credentials could be had from the profile "default"`)
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(showSigner))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	testtool.Setenv(t, testtool.S3Env(server.URL, "key", secret)...)

	_, err := names(t.Context(), "s3://lake")
	wantError(t, err, "give its authority in AWS_CA_BUNDLE")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	setFile(t, "AWS_CA_BUNDLE", string(authority))
	wantSigner(t, "key us-east-1")
}

func TestBadAnswers(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}

	for wanted, handler := range map[string]http.HandlerFunc{
		"cannot be reached": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"is cut off":        answer(200, "<ListBucketResult><Contents><Key>a</Key></Contents>"),
		"is not S3's":       answer(200, "<html><body>Sign in</body></html>"),
		"has expired":       answer(400, "<Error><Code>ExpiredToken</Code><Message>"+secret+"</Message></Error>"),
		`is in the region "eu-west-1"`: answer(400,
			"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"),
		"answered with the status 418": answer(418, secret),
	} {
		t.Run(wanted, func(t *testing.T) {
			testtool.Setenv(t, testtool.S3Env(serve(t, handler), "key", secret)...)
			_, err := names(t.Context(), "s3://lake")
			wantError(t, err, wanted)
			want(t, strings.Contains(err.Error(), secret), false)
		})
	}
}
