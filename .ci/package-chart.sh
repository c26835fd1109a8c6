#!/bin/sh
# Usage: .ci/package-chart.sh VERSION IMAGE FOLDER
#
# Writes FOLDER/pangolin-sync-VERSION.tgz: the chart, with IMAGE:VERSION as its default image.
set -eu

version=$1
image=$2
folder=$3
chart=$(dirname "$0")/../deploy/chart

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$chart/." "$copy"
sed "/^image:/,/repository:/s|repository: .*|repository: \"$image\"|" "$chart/values.yaml" >"$copy/values.yaml"

helm package "$copy" --version "$version" --app-version "$version" --destination "$folder"
