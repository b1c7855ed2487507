#!/usr/bin/env bash
# Builds the provider PACKAGE, and the Cluster API that e2e-tests/NAME pins for it, into target/drill/NAME.
set -euo pipefail
name=${1:?usage: build-managers.sh NAME PACKAGE}
provider=${2:?usage: build-managers.sh NAME PACKAGE}
cd "$(dirname "$0")/.."
built=$PWD/target/drill/$name
cd "e2e-tests/$name"

# Unoptimised, they compile in half the time.
build() {
  go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o "$built/$1" "$2"
}
build provider "$provider"
build core sigs.k8s.io/cluster-api
build bootstrap sigs.k8s.io/cluster-api/bootstrap/kubeadm
build control-plane sigs.k8s.io/cluster-api/controlplane/kubeadm
