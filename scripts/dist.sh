#!/usr/bin/env bash
# dist.sh FOLDER REGISTRY VERSION [STATIC_CLI]: publishes as push.sh does, and writes all other files of a release into
# the folder, which has the CLI's archive for each platform already.
set -euo pipefail
cd "$(dirname "$0")/.."

dist=$1
version=$3
download=${DOWNLOAD_URL:-.}
if [[ ! $download =~ ^[A-Za-z0-9:/._~%-]+$ ]]; then
  echo "DOWNLOAD_URL must be the address of the folder that will have the release's files, with no query." >&2
  exit 2
fi
if [[ ${TAG:-v$version} != "v$version" ]]; then
  echo "The tag is $TAG, but Cargo.toml has the version $version." >&2
  exit 2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A copy, so that the checkout stays as it is.
cp -R policies "$work"
POLICIES=$work/policies PUSHED=$dist scripts/push.sh "$2" "$version" "${4:-}" >/dev/null
tar -czf "$dist/policies.tar.gz" -C "$work" policies
cp annotated-policy.wasm "$dist/policy.wasm"
SYFT_CHECK_FOR_APP_UPDATE=false syft scan file:Cargo.lock --quiet --source-name capi-guard --source-version "$version" \
  --output "spdx-json=$dist/capi-guard.spdx.json"

cd "$dist"
{
  cat <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: capi-guard
spec:
  version: v$version
  shortDescription: Guard, back up and restore Cluster API clusters
  description: |
    Finds mistakes in Cluster API manifests, says which machines a change would
    replace, and brings a management cluster back with no server built or destroyed.
  platforms:
END
  for archive in capi-guard-*-*.tar.gz; do
    IFS=- read -r _ _ system architecture <<<"${archive%.tar.gz}"
    cat <<END
    - selector:
        matchLabels: {os: $system, arch: $architecture}
      uri: ${download%/}/$archive
      sha256: "$(sha256sum "$archive" | cut -d' ' -f1)"
      bin: capi-guard
END
  done
} >capi-guard.yaml

rm -f checksums.txt*
sha256sum -- * >"$work/checksums.txt"
mv "$work/checksums.txt" .
