// Package testtool gives tests their databases and the programs that they run beside hatbus, and decides which tests
// are skipped. Only tests import it.
//
// The suite has three sizes:
//
//	go test -short ./...   skips the slow tests, and those that need a server, a browser or Python
//	go test ./...          skips only what is not installed, and says how to install it
//	make test-all          installs everything, and fails if any test is skipped
//
// A test never asks which size is running. It says what it needs, and is skipped if it cannot have it:
//
//	func TestLargeTable(t *testing.T) {
//		testtool.Slow(t, "it copies a million rows")
//		source := testtool.Postgres(t).Create(t)
//		source.Do("CREATE TABLE t AS SELECT generate_series(1, 1000000) AS id")
//		source.Want("SELECT count(*) FROM t", "1000000")
//	}
//
// With HATBUS_TEST_TOOLS=required, a missing program fails the test, and -short skips only the slow tests. That is how
// "make race" runs the cheaper tests against real servers.
package testtool
