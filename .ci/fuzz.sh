#!/bin/sh
# Usage: .ci/fuzz.sh TIME PACKAGE...
#
# Runs every fuzz target in turn, since go test takes only one at a time.
set -eu

cd "$(dirname "$0")/.."
time=$1
shift

packages=$(go list "$@")
for package in $packages; do
	listing=$(go test -list '^Fuzz' "$package")
	for target in $(echo "$listing" | grep '^Fuzz'); do
		echo "== $package $target"
		# By default, minimising one new input may take up the whole run.
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 100x "$package"
	done
done
