#!/usr/bin/env bash
# Puts golangci-lint in .cache/bin, unless it is there.
set -euo pipefail
source "$(dirname "$0")/install-common.sh"

version=2.12.2

installed golangci-lint && exit
begin

if has_conda; then
	echo "Installing golangci-lint $version from conda-forge into .cache/bin"
	from_conda "golangci-lint=$version"
	finish "$staging/conda/bin" golangci-lint
else
	echo "Building golangci-lint $version into .cache/bin (once; a few minutes)"
	GOBIN=$staging go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
	finish "$staging" golangci-lint
fi
