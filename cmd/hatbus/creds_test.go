package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/hatbus/hatbus/internal/testtool"
)

// newNATSUser makes a user of an account, and returns the text of its credentials file and its secret seed.
func newNATSUser(account nkeys.KeyPair) (creds, seed string) {
	user := need(nkeys.CreateUser())
	userSeed := need(user.Seed())
	token := need(jwt.NewUserClaims(need(user.PublicKey())).Encode(account))
	return string(need(jwt.FormatUserConfig(token, userSeed))), string(userSeed)
}

// operatorSettings returns the settings of a server whose operator has signed an account.
// The account demands a size for every stream, as those of a hosted NATS do.
func operatorSettings(account nkeys.KeyPair) string {
	operator := need(nkeys.CreateOperator())
	operatorClaims := jwt.NewOperatorClaims(need(operator.PublicKey()))

	system := need(nkeys.CreateAccount())
	systemClaims := jwt.NewAccountClaims(need(system.PublicKey()))

	accountClaims := jwt.NewAccountClaims(need(account.PublicKey()))
	accountClaims.Limits.JetStreamLimits = jwt.JetStreamLimits{
		DiskStorage:      1 << 30,
		Streams:          2,
		Consumer:         -1,
		MaxBytesRequired: true,
	}

	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%s: %q, %s: %q}",
		need(operatorClaims.Encode(operator)),
		systemClaims.Subject,
		systemClaims.Subject, need(systemClaims.Encode(operator)),
		accountClaims.Subject, need(accountClaims.Encode(operator)))
}

func TestCredentialsOfAnOperatorsServer(t *testing.T) {
	testtool.Slow(t, "it runs a scenario for each way to log in")
	t.Parallel()
	account := need(nkeys.CreateAccount())
	c := startNodes(t, 1, operatorSettings(account))

	text, _ := newNATSUser(account)
	creds := writeFile(t, "user.creds", text)
	windowsCreds := writeFile(t, "windows.creds", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	start(t, "hatbus", "worker", "--server", c.url, "--creds", windowsCreds).await("^Waiting for work")

	history := writeFile(t, "arrivals.csv", largeHistory())
	for _, args := range [][]string{{"run"}, {"compare", "--seeds", "5"}, {"run", "--arrivals", history}} {
		args = append(args, "--format", "json")
		got := startHatbus(t, args, "--server", c.url, "--creds", creds, "--workers", "0").exits(0)
		if result(got) != resultInMemory(t, args...) {
			t.Errorf("%q differs with credentials:\n%.2000s", args, got)
		}
	}

	text, seed := newNATSUser(need(nkeys.CreateAccount()))
	strangerCreds := writeFile(t, "stranger.creds", text)
	refusal := start(t, "hatbus", "run", "--server", c.url, "--creds", strangerCreds).exits(2)
	wantWords(t, refusal, "--creds")
	if strings.Contains(refusal, seed) {
		t.Errorf("the seed is shown:\n%s", refusal)
	}
}
