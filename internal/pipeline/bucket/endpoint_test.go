package bucket

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// TestEndpoint only reads the settings. It makes no client.
func TestEndpoint(t *testing.T) {
	const (
		inProfile = "[default]\nendpoint_url = http://profile:1/\n"
		inService = inProfile + "services = local\n[services local]\ns3 =\n  endpoint_url = http://service:2\n"
	)
	for _, c := range []struct{ variable, config, want string }{
		{variable: "AWS_REGION=", want: "https://s3.amazonaws.com"},
		{variable: "AWS_REGION=eu-west-1", want: "https://s3.eu-west-1.amazonaws.com"},
		{variable: "AWS_REGION=cn-north-1", want: "https://s3.cn-north-1.amazonaws.com.cn"},
		{variable: "AWS_REGION=", config: inProfile, want: "http://profile:1"},
		{variable: "AWS_REGION=", config: inService, want: "http://service:2"},
		{variable: "AWS_ENDPOINT_URL=https://all", config: inService, want: "https://all"},
		{variable: "AWS_ENDPOINT_URL_S3=https://own", config: inService, want: "https://own"},
	} {
		t.Run(c.want, func(t *testing.T) {
			config := filepath.Join(t.TempDir(), "config")
			if err := os.WriteFile(config, []byte(c.config), 0o600); err != nil {
				t.Fatal(err)
			}
			testtool.Setenv(t, testtool.S3Env("", "", "")...)
			testtool.Setenv(t, c.variable, "AWS_CONFIG_FILE="+config)

			p, err := readProfile()
			if err != nil {
				t.Fatal(err)
			}
			s, err := findServer(p)
			if err != nil || s.url.String() != c.want {
				t.Errorf("got %v and the error %v", s.url, err)
			}
		})
	}
}
