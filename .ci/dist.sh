#!/bin/sh
# Usage: .ci/dist.sh VERSION OS/ARCH...
#
# Replaces dist/ with an archive of the static binary for each platform, and
# their checksums.
set -eu

cd "$(dirname "$0")/.."
version=$1
shift

rm -rf dist
for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=pangolin-sync_${version}_${os}_$arch
	echo "Building $name"
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/pangolin-sync
	for file in README.md LICENSE; do
		[ ! -f $file ] || cp $file "dist/$name/"
	done
	# Windows unpacks this with its own tar, so one format serves all.
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum -- *.tar.gz >checksums.txt
else
	shasum -a 256 -- *.tar.gz >checksums.txt
fi
