#!/usr/bin/env bash
# Prints this machine's platform as krew and OCI images name it, such as linux-amd64.
set -euo pipefail

case $(uname -m) in
  x86_64) architecture=amd64 ;;
  aarch64 | arm64) architecture=arm64 ;;
  *)
    echo "capi-guard is not released for $(uname -m)." >&2
    exit 2
    ;;
esac
echo "$(uname -s | tr '[:upper:]' '[:lower:]')-$architecture"
