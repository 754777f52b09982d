package testtool

import (
	"errors"
	"flag"
	"testing"
)

// Seeded runs a package's tests so that its property tests repeat. The command line is parsed afterwards, so
// -rapid.seed=0 -rapid.checks=10000 still explores.
func Seeded(m *testing.M) {
	err := errors.Join(flag.Set("rapid.seed", "20260218"), flag.Set("rapid.nofailfile", "true"))
	if err != nil {
		panic(err)
	}
	m.Run()
}
