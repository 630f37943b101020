#!/usr/bin/env bash
# Fails if `make generate` changes anything, or if `go mod tidy` would.
set -euo pipefail
cd "$(dirname "$0")/.."

# An index of its own makes the comparison one with the working tree, committed or not, and leaves Git's index alone.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree() { GIT_INDEX_FILE=$scratch/index git add --all && GIT_INDEX_FILE=$scratch/index git write-tree; }

before=$(tree)
hack/generate.sh
after=$(tree)
if ! git --no-pager diff --stat --exit-code "$before" "$after"; then
	echo "These generated files were out of date, and have now been written again." >&2
	exit 1
fi

if ! go mod tidy -diff; then
	echo "go.mod or go.sum is not tidy: run 'go mod tidy'." >&2
	exit 1
fi
