package bucket

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"
)

// profile is what AWS's files say under one name.
type profile struct {
	name string
	// isFound is set if either file has the name.
	isFound bool
	values  map[string]string
}

// readProfile reads the profile that AWS_PROFILE names, or else the default one, which need not be there.
func readProfile() (*profile, error) {
	named := os.Getenv("AWS_PROFILE")
	p := &profile{name: cmp.Or(named, "default"), values: map[string]string{}}

	config, err := readAWSFile("AWS_CONFIG_FILE", "config")
	if err != nil {
		return nil, err
	}
	keys, err := readAWSFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	if err != nil {
		return nil, err
	}

	if p.name == "default" {
		p.take(config, p.name)
	}
	p.take(config, "profile "+p.name)
	p.take(keys, p.name)
	if named != "" && !p.isFound {
		return nil, fmt.Errorf("AWS_PROFILE is %.60q, but neither AWS's config file nor its credentials file has "+
			"that profile", named)
	}

	// The profile may name a section that has an endpoint for each service.
	for _, line := range config.Section("services " + p.values["services"]).Key("s3").NestedValues() {
		key, value, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) == "endpoint_url" {
			p.values["endpoint_url"] = strings.TrimSpace(value)
		}
	}
	return p, nil
}

func (p *profile) take(file *ini.File, section string) {
	if !file.HasSection(section) {
		return
	}
	p.isFound = true
	for _, key := range file.Section(section).Keys() {
		p.values[key.Name()] = key.Value()
	}
}

// readAWSFile reads the file that a variable names, or else the one in ~/.aws. A missing file is empty.
func readAWSFile(variable, name string) (*ini.File, error) {
	path := os.Getenv(variable)
	if home, err := os.UserHomeDir(); path == "" && err == nil {
		path = filepath.Join(home, ".aws", name)
	}

	text, err := os.ReadFile(path) //nolint:gosec // the user names the file
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("AWS's %s file cannot be read: %w", name, err)
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, text)
	if err != nil {
		// The parser's error quotes the line, which may hold a secret.
		return nil, fmt.Errorf("%s has a line that is neither [a profile] nor key = value: correct it", path)
	}
	return file, nil
}

// server is where the requests go.
type server struct {
	url *url.URL
	// region is empty if the server is to be asked for it.
	region string
}

func findServer(p *profile) (server, error) {
	s := server{region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), p.values["region"])}
	if strings.Trim(strings.ToLower(s.region), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return server{}, fmt.Errorf("the region %.40q is not like eu-central-1: correct AWS_REGION", s.region)
	}

	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), p.values["endpoint_url"])
	if endpoint == "" {
		s.url = &url.URL{Scheme: "https", Host: amazonHost(s.region)}
		return s, nil
	}

	u, err := url.Parse(endpoint)
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		// The value is not shown, since it may hold a password.
		return server{}, errors.New("AWS_ENDPOINT_URL, or the profile's endpoint_url, must be like " +
			"https://HOST or http://HOST:PORT, with no user and no path")
	}
	s.url = &url.URL{Scheme: u.Scheme, Host: u.Host}
	return s, nil
}

func amazonHost(region string) string {
	switch {
	case region == "":
		return "s3.amazonaws.com"
	case strings.HasPrefix(region, "cn-"):
		return "s3." + region + ".amazonaws.com.cn"
	}
	return "s3." + region + ".amazonaws.com"
}

// trustBundle has a connection trust only the certificates of AWS_CA_BUNDLE, if that is set. config is nil for http.
func trustBundle(config *tls.Config, p *profile) error {
	path := cmp.Or(os.Getenv("AWS_CA_BUNDLE"), p.values["ca_bundle"])
	if path == "" || config == nil {
		return nil
	}

	certificates, err := os.ReadFile(path) //nolint:gosec // the user names the file
	if err != nil {
		return fmt.Errorf("AWS_CA_BUNDLE: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("AWS_CA_BUNDLE: %s holds no certificate in PEM", path)
	}
	return nil
}
