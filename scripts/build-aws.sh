#!/usr/bin/env bash
# Builds the AWS provider and its Cluster API into target/drill/aws, and installs moto into .tools/moto.
set -euo pipefail
cd "$(dirname "$0")/.."
moto=$PWD/.tools/moto
built=$PWD/target/drill/aws
cd e2e-tests/aws

if ! cmp --silent requirements.txt "$moto/requirements.txt"; then
  python3 -m venv --clear "$moto"
  "$moto/bin/pip" install --quiet --no-compile --disable-pip-version-check --requirement requirements.txt
  cp requirements.txt "$moto/"
fi

# Unoptimised, they compile in half the time.
build() {
  go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o "$built/$1" "$2"
}
build provider sigs.k8s.io/cluster-api-provider-aws/v2
build core sigs.k8s.io/cluster-api
build bootstrap sigs.k8s.io/cluster-api/bootstrap/kubeadm
build control-plane sigs.k8s.io/cluster-api/controlplane/kubeadm
