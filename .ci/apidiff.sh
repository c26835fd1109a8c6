#!/bin/sh
# Usage: .ci/apidiff.sh COMMIT
#
# Fails if a program that was written against the exported packages of COMMIT
# might not compile against the working tree.
set -eu

cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.tools/bin
release=$1
module=$(go list -m)

if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
	echo "This clone lacks the released commit $release; run git fetch --unshallow." >&2
	exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/release"
git archive "$release" | tar -x -C "$work/release"

(cd "$work/release" && apidiff -m -w "$work/release.api" "$module")
# apidiff reports changes on stdout, and exits 0 even if there are some.
apidiff -m -incompatible "$work/release.api" "$module" >"$work/report" 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}
if [ -s "$work/report" ]; then
	echo "These changes break programs that were written against $release:" >&2
	cat "$work/report" >&2
	exit 1
fi
echo "The exported packages are compatible with $release."
