package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/hatbus/hatbus/internal/testtool"
)

// credentials makes a user of the account, and returns the text of its creds file and its secret seed.
func credentials(account nkeys.KeyPair) (text, seed string) {
	user := need(nkeys.CreateUser())
	token := need(jwt.NewUserClaims(need(user.PublicKey())).Encode(account))
	return string(need(jwt.FormatUserConfig(token, need(user.Seed())))), string(need(user.Seed()))
}

// The account demands a size of every stream, as those of a hosted NATS do.
func TestCredentialsOfAnOperatorsServer(t *testing.T) {
	testtool.Slow(t, "it runs a scenario for each way to log in")
	t.Parallel()
	operator, system, account := need(nkeys.CreateOperator()), need(nkeys.CreateAccount()), need(nkeys.CreateAccount())
	systemClaims, claims := jwt.NewAccountClaims(need(system.PublicKey())), jwt.NewAccountClaims(need(account.PublicKey()))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: 1 << 30, Streams: 2, Consumer: -1, MaxBytesRequired: true}
	c := startNodes(t, 1, fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
		need(jwt.NewOperatorClaims(need(operator.PublicKey())).Encode(operator)),
		systemClaims.Subject, need(systemClaims.Encode(operator)), claims.Subject, need(claims.Encode(operator))))

	text, _ := credentials(account)
	start(t, "hatbus", "worker", "--server", c.url, "--creds", writeFile(t, "windows.creds", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))).await("^Waiting for work")
	creds := writeFile(t, "user.creds", text)
	// The history is large enough to need the object store.
	history := writeFile(t, "arrivals.csv", largeHistory())
	for _, args := range [][]string{{"run"}, {"compare", "--seeds", "5"}, {"run", "--arrivals", history}} {
		args = append(args, "--format", "json")
		got := start(t, "hatbus", append(args, "--server", c.url, "--creds", creds, "--workers", "0")...).exits(0)
		if result(got) != result(start(t, "hatbus", append(args, "--in-memory")...).exits(0)) {
			t.Errorf("%q differs with credentials:\n%.2000s", args, got)
		}
	}

	text, seed := credentials(need(nkeys.CreateAccount()))
	refused := start(t, "hatbus", "run", "--server", c.url, "--creds", writeFile(t, "stranger.creds", text)).exits(2)
	if wantWords(t, refused, "--creds"); strings.Contains(refused, seed) {
		t.Errorf("the seed is shown:\n%s", refused)
	}
}
