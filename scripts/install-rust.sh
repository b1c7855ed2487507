#!/usr/bin/env bash
# Makes sure that the rustc on PATH can build for wasm32. The Makefile puts .tools/rust/bin there.
set -euo pipefail
cd "$(dirname "$0")/.."

target=wasm32-unknown-unknown
oldest=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)

is_recent() {
  command -v rustc >/dev/null &&
    printf '%s\n' "$oldest" "$(rustc --version | cut -d' ' -f2)" | sort --version-sort --check=quiet
}

has_target() {
  is_recent && [[ -d $(rustc --print target-libdir --target "$target") ]]
}

if has_target; then
  exit 0
elif command -v micromamba >/dev/null; then
  echo "Installing Rust with the $target target into .tools/rust" >&2
  micromamba create --yes --quiet --prefix "$PWD/.tools/rust" --file scripts/rust.yml >&2
elif command -v rustup >/dev/null && is_recent; then
  rustup target add "$target"
else
  echo "capi-guard needs Rust $oldest or later with the $target target." >&2
  echo "Install rustup (or run 'rustup update'), or install micromamba, and run make again." >&2
  exit 1
fi
