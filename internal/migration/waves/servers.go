package waves

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// servers gives each server one name.
type servers struct {
	// aliases maps a name to another name of the same server. It has no cycles.
	aliases map[string]string
	// domains has the names with a domain, by the name without it.
	domains map[string]map[string]bool
}

// newServers takes the values of --server-alias.
func newServers(aliases []string) (*servers, error) {
	s := &servers{aliases: map[string]string{}, domains: map[string]map[string]bool{}}
	for _, pair := range aliases {
		alias, server, _ := strings.Cut(pair, "=")
		alias = s.unalias(strings.Trim(alias, "[] "))
		server = s.unalias(strings.Trim(server, "[] "))
		if alias == "" || server == "" {
			return nil, fmt.Errorf("--server-alias: %q is not two names: write ALIAS=SERVER, such as dwh=sql01", pair)
		}
		if alias != server {
			s.aliases[alias] = server
		}
	}
	return s, nil
}

func (s *servers) unalias(server string) string {
	server = tsql.NormalServer(server)
	for s.aliases[server] != "" {
		server = s.aliases[server]
	}
	return server
}

// withoutDomain turns sql01.example.com\dwh into sql01\dwh. It leaves an IP address as it is.
func withoutDomain(server string) string {
	end := strings.IndexAny(server+",", `\,`)
	host, _, _ := strings.Cut(server[:end], ".")
	if !strings.ContainsFunc(host, unicode.IsLetter) {
		return server
	}
	return host + server[end:]
}

// note records a server that a package uses. All must be noted before the first call of name.
func (s *servers) note(server string) {
	server = tsql.NormalServer(server)
	short := withoutDomain(server)
	if short == server {
		return
	}

	if s.domains[short] == nil {
		s.domains[short] = map[string]bool{}
	}
	s.domains[short][server] = true
}

// name returns the name that stands for a server. A domain is dropped unless it tells two servers apart.
func (s *servers) name(server string) string {
	server = s.shorten(s.unalias(server))
	return s.shorten(s.unalias(server)) // an alias may be of the short name
}

func (s *servers) shorten(server string) string {
	short := withoutDomain(server)
	full := s.domains[short]
	if len(full) == 0 || (len(full) == 1 && full[server]) {
		return short
	}
	return server
}
