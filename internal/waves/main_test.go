package waves

import (
	"flag"
	"log"
	"os"
	"testing"
)

// TestMain makes the property tests repeatable. The command line is parsed
// afterwards, so -rapid.seed=0 -rapid.checks=10000 still explores.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20260218", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}
