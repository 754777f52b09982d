// Package servetest tests hatbus serve as its users meet it: the real program, with real commands, folders, servers
// and signals. It has only tests, which run on Linux.
//
// They build the program once. To test another build, name it:
//
//	go test ./cmd/hatbus/internal/serve/servetest -hatbus "$PWD/bin/hatbus"
package servetest
