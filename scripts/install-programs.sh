#!/usr/bin/env bash
# Installs each named program into .tools/bin, at its pinned version. Without micromamba, one on PATH will do.
# Outside CI a program that cannot be had is only reported: the tests that need it say that they skipped.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
mkdir -p "$tools/bin"

from_conda_forge() {
  local program=$1 package prefix
  package=$(awk -v program="$program" '$1 == program { print $2 }' scripts/programs.txt)
  prefix=$tools/${package/=/-}
  command -v micromamba >/dev/null || return
  [[ -x $prefix/bin/$program ]] ||
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$package" >&2 || return
  ln -sf "$prefix/bin/$program" "$tools/bin/"
}

# Unpacked, not installed: the package would start a registry that listens on every interface.
registry_from_debian() (
  command -v apt-get >/dev/null && mkdir -p "$tools/docker-registry" && cd "$tools/docker-registry" || return
  apt-get download -qq docker-registry 2>/dev/null ||
    { apt-get update -qq && apt-get download -qq docker-registry; } || return
  dpkg --extract docker-registry_*.deb . && ln -sf "$PWD/usr/bin/docker-registry" "$tools/bin/"
)

# The runner must have exactly the version of wasm-bindgen in the lock file.
wasm_test_runner() {
  local version
  version=$(cargo pkgid --locked wasm-bindgen | sed 's/.*@//')
  [[ $(wasm-bindgen-test-runner --version 2>/dev/null) == *" $version" ]] ||
    cargo install --debug --force --root "$tools" --config profile.dev.debug=false \
      --bin wasm-bindgen-test-runner "wasm-bindgen-cli@$version"
}

provide() {
  case $1 in
    wasm-bindgen-test-runner) wasm_test_runner ;;
    docker-registry) command -v "$1" >/dev/null || registry_from_debian ;;
    go | jq | node | openssl | python3) command -v "$1" >/dev/null || from_conda_forge "$1" ;;
    *) [[ -x ${KUBEBUILDER_ASSETS:-/nonexistent}/$1 ]] || from_conda_forge "$1" || command -v "$1" >/dev/null ;;
  esac
}

for program in "$@"; do
  provide "$program" && continue
  echo "Could not install $program. Put it on PATH, or install micromamba (docker-registry: use Debian's package)." >&2
  [[ -z ${CI:-} ]] || exit 1
done
