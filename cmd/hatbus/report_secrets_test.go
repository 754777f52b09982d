package main

// A page is made to be passed on, so no password and no token may reach one, by whatever way it came to the command.

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

// plantedSecret has no character that a URL, a shell or HTML would spell in another way.
const plantedSecret = "plantedword"

// wantNoSecret fails if a page has the secret, or lacks the words that show that the secret's way to it was tried.
func wantNoSecret(t *testing.T, markup, secret string, evidence ...string) {
	t.Helper()
	if at := strings.Index(markup, secret); at >= 0 {
		t.Errorf("the page shows the secret, after %q", markup[max(at-120, 0):at])
	}
	wantOnPage(t, markup, evidence...)
}

func TestNoSecretOfAServerReachesAPage(t *testing.T) {
	testtool.Slow(t, "it runs many commands against a server")
	t.Parallel()
	withPassword := startNodes(t, 1, "authorization {user: etl, password: "+plantedSecret+"}").url
	withToken := startNodes(t, 1, "authorization {token: "+plantedSecret+"}").url
	context := fmt.Sprintf(`{"url": %q, "token": %q}`, withToken, plantedSecret)

	for name, login := range map[string][]string{
		"password in the URL": {"--server", strings.Replace(withPassword, "//", "//etl:"+plantedSecret+"@", 1)},
		"token in the URL":    {"--server", strings.Replace(withToken, "//", "//"+plantedSecret+"@", 1)},
		"token in a file":     {"--server", withToken, "--token-file", writeFile(t, "token", plantedSecret)},
		"token in a context":  {"--context", writeFile(t, "staging.json", context)},
	} {
		t.Run(name, func(t *testing.T) {
			for _, command := range [][]string{
				{"run", "--scenario", "olay", "--to", "2026-02"},
				{"compare", "--scenario", "zaman,olay", "--to", "2026-02"},
				{"compare", "--scenario", "olay", "--to", "2026-02", "--seeds", "2"},
				{"tune", "--arrivals", exampleHistory, "--allow", "event"},
			} {
				wantNoSecret(t, drawnPage(t, 0, slices.Concat(command, login)...), plantedSecret, "hatbus "+command[0])
			}
		})
	}
}

func TestNoSecretOfADatabaseReachesAPage(t *testing.T) {
	t.Parallel()
	database := testtool.Postgres(t).Create(t)
	database.Do("CREATE TABLE orders (id int PRIMARY KEY, note text); INSERT INTO orders VALUES (1, 'old')")
	file := writeFile(t, "orders.csv", "id,note\n1,new\n")

	address := need(url.Parse(database.Where))
	password, _ := address.User.Password()
	address.User = url.User("postgres")

	for _, where := range []string{
		database.Where,
		strings.Replace(database.Where, "postgres://", "postgresql://", 1),
		address.String() + "&password=" + password,
		address.String() + "&sslpassword=" + password + "&password=" + password,
	} {
		differing := drawnPage(t, 1, "reconcile", where, file, "--table", "orders")
		wantNoSecret(t, differing, password, address.Host)

		equal := drawnPage(t, 0, "reconcile", database.Where, where, "--table", "orders")
		wantNoSecret(t, equal, password, address.Host)
	}

	// A command that fails writes no page, and its message has no password either.
	for _, where := range []string{
		address.String() + "&password=" + plantedSecret,
		strings.Replace(database.Where, password, plantedSecret, 1),
		fmt.Sprintf("host=%s port=%s user=postgres password=%s", address.Hostname(), address.Port(), plantedSecret),
	} {
		folder := t.TempDir()
		page := filepath.Join(folder, "page.html")
		output := start(t, "hatbus", "reconcile", where, file, "--table", "orders", "--report", page).exits(2)
		if written := entries(t, folder); len(written) > 0 || strings.Contains(output, plantedSecret) {
			t.Errorf("a refused login wrote %q, and said:\n%s", written, output)
		}
	}
}

// secretTexts are the forms in which a secret stands in a user's files and settings.
var secretTexts = []string{
	"postgres://etl:" + plantedSecret + "@db/shop",
	"postgres://etl:at@" + plantedSecret + "@db/shop",
	"postgres://db/shop?user=etl&password=" + plantedSecret,
	"nats://" + plantedSecret + "@bus:4222",
	"host=db password=" + plantedSecret + " user=etl",
	"host=db password = 'two " + plantedSecret + "' user=etl",
	"Server=db;Password=two " + plantedSecret + ";User ID=etl",
	"Driver=x;PWD={a;" + plantedSecret + "}",
	"a.csv?sv=1&sig=" + plantedSecret,
	"a.csv?X-Amz-Signature=" + plantedSecret,
	"ACCESS_TOKEN=" + plantedSecret,
	"postgres://etl:a/" + plantedSecret + "@db/shop",
	`{"password": "` + plantedSecret + `"}`,
}

func inCSVQuotes(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func TestNoSecretInASettingReachesAPage(t *testing.T) {
	t.Parallel()
	var settings []string
	for _, text := range secretTexts {
		settings = append(settings, "--set", fmt.Sprintf("description=%q", text))
	}

	for _, command := range [][]string{
		{"run", "--in-memory"},
		{"compare", "--in-memory"},
		{"compare", "--in-memory", "--seeds", "2"},
		{"tune", "--in-memory", "--arrivals", exampleHistory, "--allow", "event"},
	} {
		page := drawnPage(t, 0, slices.Concat(command, settings)...)
		wantNoSecret(t, page, plantedSecret, "postgres://etl:[hidden]@db/shop")
	}
}

// The page of reconcile cuts a value where it differs, which may be in the middle of a secret.
func TestNoSecretThatDiffersReachesAPage(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat("x ", 300)
	table := func(ending string) string {
		lines := []string{"id,note,api_token"}
		for i, text := range secretTexts {
			text = strings.Replace(text, plantedSecret, plantedSecret+ending, 1)
			lines = append(lines,
				fmt.Sprintf("short%d,%s,same", i, inCSVQuotes(text)),
				fmt.Sprintf("long%d,%s,%s", i, inCSVQuotes(padding+text+" "+padding), plantedSecret+ending),
			)
		}
		return writeFile(t, "logins.csv", strings.Join(lines, "\n"))
	}

	page := drawnPage(t, 1, "reconcile", table("OLDEN"), table("NEWER"), "--key", "id")
	for _, part := range []string{plantedSecret, "OLDEN", "NEWER"} {
		wantNoSecret(t, page, part, "They differ only in what is hidden")
	}
}

func TestTextThatHoldsNoSecretIsShownWhole(t *testing.T) {
	t.Parallel()
	texts := []string{
		"postgres://etl@db:5432/shop?sslmode=require",
		"abfss://raw@lake.dfs.example/orders",
		"http://wiki:8080/people/ali@example.org",
		"tokens=12 design=flat password_changed=true",
	}
	args := []string{"run", "--in-memory"}
	for _, text := range texts {
		args = append(args, "--set", fmt.Sprintf("description=%q", text))
	}
	wantOnPage(t, drawnPage(t, 0, args...), texts...)
}

func TestNoSecretInAFileReachesAPage(t *testing.T) {
	t.Parallel()
	history := []string{"period,chunk,arrived_at"}
	left := []string{"id,note"}
	right := []string{"id,note"}
	packages := t.TempDir()
	model := string(need(os.ReadFile("../../examples/ssis/Sales.dtsx")))
	for i, text := range secretTexts {
		field := inCSVQuotes(text)
		history = append(history, "2026-03-01,"+field+",2026-03-02T01:00:00Z")
		left = append(left, fmt.Sprintf("%d,%s", i, field))
		right = append(right, fmt.Sprintf("%d,other", i))

		source := html.EscapeString(fmt.Sprintf("OPENROWSET('SQLNCLI', '%s', 'SELECT 1') EXEC [%[1]s]", text))
		content := strings.Replace(model, "Staging.Orders", source, 1)
		path := filepath.Join(packages, fmt.Sprintf("Load%d.dtsx", i))
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	// This is how wget names what it fetches.
	arrivals := writeFile(t, "arrivals.csv?token="+plantedSecret, strings.Join(history, "\n"))
	story := drawnPage(t, 0, "run", "--in-memory", "--arrivals", arrivals, "--explain", "2026-03-01")
	wantNoSecret(t, story, plantedSecret, "arrivals.csv?token=[hidden]", "The story of")

	leftFile := writeFile(t, "left.csv", strings.Join(left, "\n"))
	rightFile := writeFile(t, "right.csv", strings.Join(right, "\n"))
	differences := drawnPage(t, 1, "reconcile", leftFile, rightFile, "--key", "id")
	wantNoSecret(t, differences, plantedSecret, "looks like a password or a token")

	wantNoSecret(t, drawnPage(t, 0, "waves", packages), plantedSecret, "Load0")
}
