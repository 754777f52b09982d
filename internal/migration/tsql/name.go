package tsql

import (
	"cmp"
	"regexp"
	"strings"
)

// Name is a table, a view or a procedure. Server and Database are empty where the text does not give them.
type Name struct {
	Server, Database, Schema, Object string
}

// Short returns schema.object.
func (n Name) Short() string {
	return n.Schema + "." + n.Object
}

var plainServer = regexp.MustCompile(`^[\pL\pN_\\-]+$`)

// String returns as many parts as the name has.
func (n Name) String() string {
	text := n.Short()
	if n.Server == "" && n.Database == "" {
		return text
	}

	if strings.Contains(n.Database, ".") {
		text = bracket(n.Database) + "." + text
	} else {
		text = n.Database + "." + text
	}

	switch {
	case n.Server == "":
		return text
	case plainServer.MatchString(n.Server):
		return n.Server + "." + text
	default:
		return bracket(n.Server) + "." + text
	}
}

func bracket(part string) string {
	return "[" + strings.ReplaceAll(part, "]", "]]") + "]"
}

// IsZero reports whether the name is empty. Temporary tables and table variables get the empty name.
func (n Name) IsZero() bool {
	return n.Object == ""
}

// closers has the mark that ends each kind of quoted part.
var closers = map[byte]string{'[': "]", '"': `"`, '`': "`"}

// ParseName reads a name that stands alone, such as [Sales].[Order]. A part needs no quotes for a space.
func ParseName(text string) Name {
	var parts []string
	s := newScanner(text)
	for more := true; more; {
		s.rest = strings.TrimSpace(s.rest)

		var quoted, bare string
		if s.rest != "" && closers[s.rest[0]] != "" {
			quoted = s.quoted(closers[s.rest[0]])
		}
		bare, s.rest, more = strings.Cut(s.rest, ".")
		parts = append(parts, quoted+strings.TrimSpace(bare))
	}
	return nameOf(parts)
}

// nameOf reads the parts from the right: object, schema, database and server. A missing schema is taken to be dbo.
func nameOf(parts []string) Name {
	if len(parts) < 4 {
		parts = append(make([]string, 4-len(parts)), parts...)
	}
	last := len(parts) - 1

	object := parts[last]
	if object == "" || object[0] == '#' || object[0] == '@' {
		return Name{}
	}
	return Name{
		Server:   strings.Join(parts[:last-2], "."),
		Database: parts[last-2],
		Schema:   cmp.Or(parts[last-1], "dbo"),
		Object:   object,
	}
}

var (
	protocol        = regexp.MustCompile(`^(tcp|np|lpc|admin):\s*`)
	defaultInstance = regexp.MustCompile(`(\\mssqlserver)?(,1433)?$`)
	localHost       = regexp.MustCompile(`^(\.|\(local\)|127\.0\.0\.1|::1)($|[\\,])`)
	portComma       = regexp.MustCompile(`\s*,\s*`)
)

// NormalServer returns one spelling for all those that SQL Server's clients take for the same address.
func NormalServer(server string) string {
	if server == "" {
		return ""
	}

	server = strings.ToLower(strings.TrimSpace(server))
	server = protocol.ReplaceAllString(server, "")
	server = portComma.ReplaceAllString(server, ",")
	server = defaultInstance.ReplaceAllString(server, "")
	return localHost.ReplaceAllString(server, "localhost$2")
}
