#!/usr/bin/env bash
# fuzz.sh SECONDS [TARGET...]: runs each target for that long, from the inputs kept in fuzz/inputs.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=$1
shift
(($#)) || set -- request provider_id reader

if ! nightly=$(rustup which --toolchain nightly cargo); then
  echo "Fuzzing needs a nightly Rust: rustup toolchain install nightly" >&2
  exit 1
fi
PATH=$(dirname "$nightly"):$PWD/.tools/bin:$PATH
command -v cargo-fuzz >/dev/null || cargo install --debug --root .tools cargo-fuzz

for target in "$@"; do
  mkdir -p "fuzz/corpus/$target"
  # No unsafe code runs here, so a sanitizer would only slow the search.
  cargo fuzz run --features libfuzzer --sanitizer none --target-dir fuzz/target "$target" \
    "fuzz/corpus/$target" "fuzz/inputs/$target" -- -max_total_time="$seconds" -max_len=4096 -timeout=10 -print_final_stats=1
done
