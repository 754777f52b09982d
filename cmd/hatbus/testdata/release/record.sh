#!/usr/bin/env bash
# Records promises/ and stored/ from a release, by running the compatibility tests in that release's source.
# It needs the git history and PostgreSQL. The tests need only the files that it writes.
#
# Usage: record.sh COMMIT [BINARY], where BINARY is the release's hatbus. Without it, one is built.
set -euo pipefail
commit=$1
here=$(cd "$(dirname "$0")" && pwd)
checkout=$(git -C "$here" rev-parse --show-toplevel)
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT

git -C "$checkout" archive "$commit" | tar -x -C "$source"
if [[ $# -gt 1 ]]; then
	binary=$(realpath "$2")
else
	binary=$source/hatbus
	go build -C "$source" -o "$binary" ./cmd/hatbus
fi

recorded=$source/cmd/hatbus/testdata/release
rm -rf "$recorded" "$source/internal/testtool/compat"
mkdir -p "$recorded/promises"
cp -R "$here/input" "$recorded"
cp -R "$checkout/internal/testtool/compat" "$source/internal/testtool"
cp "$checkout"/cmd/hatbus/compatibility*_test.go "$source/cmd/hatbus"

# The tests call Slow, which the release's testtool may lack. Nothing is skipped here.
if ! grep -qr '^func Slow(' "$source/internal/testtool"; then
	printf 'package testtool\n\nfunc Slow(any, string) {}\n' >"$source/internal/testtool/slow.go"
fi

# With CI set, a test that lacks PostgreSQL fails instead of recording nothing.
CI=true HATBUS_RECORD_RELEASE=$binary go test -C "$source" -count 1 -run '^TestCompatible' ./cmd/hatbus

rm -rf "$here/promises" "$here/stored"
cp -R "$recorded/promises" "$recorded/stored" "$here"
