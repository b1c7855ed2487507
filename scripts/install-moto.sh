#!/usr/bin/env bash
# Installs moto, the simulator of AWS, into .tools/moto.
set -euo pipefail
cd "$(dirname "$0")/.."
moto=.tools/moto
requirements=e2e-tests/aws/requirements.txt

if ! cmp --silent "$requirements" "$moto/requirements.txt"; then
  python3 -m venv --clear "$moto"
  "$moto/bin/pip" install --quiet --no-compile --disable-pip-version-check --requirement "$requirements"
  cp "$requirements" "$moto/"
fi
