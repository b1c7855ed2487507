#!/usr/bin/env bash
# Runs a command in a network namespace that has nothing but loopback. Real providers listen on every
# address and know the way to their real clouds, and from in here they can reach neither.
set -euo pipefail
exec unshare --net --map-root-user bash -c 'ip link set lo up && exec "$@"' on-loopback "$@"
