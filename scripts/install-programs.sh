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

# Unpacked, not installed: the package would start a server that listens on every interface.
from_debian() (
  local program=${2:-$1}
  command -v apt-get >/dev/null && mkdir -p "$tools/$1" && cd "$tools/$1" || return
  apt-get download -qq "$1" 2>/dev/null || { apt-get update -qq && apt-get download -qq "$1"; } || return
  dpkg --extract "$1"_*.deb . && ln -sf "$PWD/usr/bin/$program" "$tools/bin/"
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
    docker-registry | prometheus) command -v "$1" >/dev/null || from_debian "$1" ;;
    promtool) command -v "$1" >/dev/null || from_debian promtool 2>/dev/null || from_debian prometheus promtool ;;
    krew) command -v krew >/dev/null || { provide go && GOBIN=$tools/bin go install sigs.k8s.io/krew/cmd/krew@v0.4.3; } ;;
    go | jq | node | openssl | python3) command -v "$1" >/dev/null || from_conda_forge "$1" ;;
    *) [[ -x ${KUBEBUILDER_ASSETS:-/nonexistent}/$1 ]] || from_conda_forge "$1" || command -v "$1" >/dev/null ;;
  esac
}

for program in "$@"; do
  provide "$program" && continue
  echo "Could not install $program. Put it on PATH, or install micromamba (docker-registry, prometheus, promtool: use Debian's package)." >&2
  [[ -z ${CI:-} ]] || exit 1
done
