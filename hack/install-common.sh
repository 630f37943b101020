# shellcheck shell=bash
# Sourced by the scripts that fill .cache/bin. A program is made in $staging and then renamed into place, so an
# interrupted run leaves it whole or absent.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
bin=$PWD/.cache/bin

installed() {
	local program
	for program; do [[ -x $bin/$program ]] || return 1; done
}

begin() {
	mkdir -p "$bin"
	staging=$(mktemp -d "$bin/.staging.XXXXXX")
	trap 'rm -rf "$staging"' EXIT
}

# finish DIRECTORY PROGRAM... moves programs from a directory under $staging into place.
finish() {
	local from=$1 program
	for program in "${@:2}"; do mv -f "$from/$program" "$bin/$program"; done
}

has_conda() { command -v micromamba >/dev/null; }

# from_conda PACKAGE... leaves the packages' programs in $staging/conda/bin.
from_conda() {
	micromamba create --yes --quiet --always-copy --prefix "$staging/conda" --override-channels --channel conda-forge "$@"
}
