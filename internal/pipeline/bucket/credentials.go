package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// roleTimeout bounds a request for a role's credentials.
const roleTimeout = 5 * time.Second

var errNoCredentials = errors.New("there are no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"or AWS_PROFILE. To use the role of an EC2 instance, set AWS_EC2_METADATA_DISABLED=false")

// keySource is where credentials come from. Its errors say so.
type keySource struct {
	credentials.Provider
	// name is what a message calls it, as in "the credentials from AWS_ACCESS_KEY_ID".
	name string
}

// credentialsError is a failure to get credentials, as opposed to a failure to reach the bucket.
type credentialsError struct{ error }

// RetrieveWithCredContext is how the client asks for credentials.
func (s keySource) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := s.Provider.RetrieveWithCredContext(cc)
	if err == nil && (value.AccessKeyID == "" || value.SecretAccessKey == "") {
		err = errors.New("it gave no key")
	}
	if err != nil {
		return value, credentialsError{fmt.Errorf("no credentials could be had from %s: %w", s.name, withoutURL(err))}
	}
	return value, nil
}

// findKeys picks the first source of credentials that is set up. If that one fails no other is tried, so hatbus never
// acts as someone whom the user did not mean.
func findKeys(p *profile) (keySource, error) {
	hasID := os.Getenv("AWS_ACCESS_KEY_ID") != ""
	hasSecret := os.Getenv("AWS_SECRET_ACCESS_KEY") != ""

	switch {
	case hasID != hasSecret:
		return keySource{}, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both")
	case hasID:
		return keySource{Provider: &credentials.EnvAWS{}, name: "AWS_ACCESS_KEY_ID"}, nil
	case p.values["role_arn"] != "":
		return keySource{}, fmt.Errorf("the profile %.60q assumes a role, which hatbus does not do itself: "+
			`set the variables that "aws configure export-credentials --format env" prints, `+
			"or use a profile with a credential_process", p.name)
	case p.hasCredentials():
		provider := &credentials.FileAWSCredentials{Profile: p.name}
		return keySource{Provider: provider, name: fmt.Sprintf("the profile %.60q", p.name)}, nil
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), os.Getenv("AWS_ENDPOINT_URL"))
		provider := &credentials.IAM{Client: &http.Client{Timeout: roleTimeout}, Endpoint: endpoint}
		return keySource{Provider: provider, name: "AWS_WEB_IDENTITY_TOKEN_FILE"}, nil
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") != "",
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return keySource{Provider: &credentials.IAM{Client: directClient()}, name: "the container's role"}, nil
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "false"):
		endpoint := strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
		provider := &credentials.IAM{Client: directClient(), Endpoint: endpoint}
		return keySource{Provider: provider, name: "the instance's role"}, nil
	}
	return keySource{}, errNoCredentials
}

func (p *profile) hasCredentials() bool {
	for _, key := range []string{"aws_access_key_id", "aws_secret_access_key", "credential_process", "sso_role_name"} {
		if p.values[key] != "" {
			return true
		}
	}
	return false
}

// directClient uses no proxy, which would see the credentials and answer for its own machine.
func directClient() *http.Client {
	return &http.Client{Timeout: roleTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
}
