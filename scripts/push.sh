#!/usr/bin/env bash
# push.sh REGISTRY VERSION [CLI]: publishes the module as `kwctl push` would, an image of the static CLI if one is
# given, and the chart. It points POLICIES at the module, prints the module's reference by digest, and leaves the
# packed chart and all the references in PUSHED.
set -euo pipefail
cd "$(dirname "$0")/.."

registry=${1#registry://}
registry=${registry%/}
registry=${registry%/capi-guard}
version=$2
cli=${3:-}
policies=${POLICIES:-policies}
pushed=${PUSHED:-target/pushed}
if [[ ! $registry =~ ^[A-Za-z0-9][A-Za-z0-9.:-]*(/[a-z0-9._-]+)*$ ]]; then
  echo "REGISTRY must be a host with an optional lower-case path, such as registry.example/team, and no tag." >&2
  exit 2
fi
if [[ ! ${MANUAL_URL:-} =~ ^[A-Za-z0-9:/._~%-]*$ ]]; then
  echo "MANUAL_URL must be the address of the docs folder, with no query." >&2
  exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra flags <<<"${ORAS_FLAGS:-}"
if [[ $registry/ =~ ^(localhost|127\.0\.0\.1)[:/] ]]; then
  flags+=(--plain-http)
fi

# push NAME TAG ARGUMENT…: prints the reference by digest. Left unset, the time of the push would change the digest.
push() {
  local repository=$registry/$1 tag=$2 digest
  shift 2
  digest=$(cd "$work" && oras push "$repository:$tag" --format 'go-template={{.digest}}' ${flags[@]+"${flags[@]}"} "$@") || exit
  echo "Pushed $repository:$tag" >&2
  echo "$repository@$digest"
}
timeless=(--annotation org.opencontainers.image.created=1970-01-01T00:00:00Z)

# replace FILE PATTERN TEXT: in a way that the sed of macOS takes too.
replace() {
  sed "s|$2|$3|" "$1" >"$work/replaced"
  cat "$work/replaced" >"$1"
}

cp annotated-policy.wasm target/oci-annotations.json "$work"
printf '{}' >"$work/config.json"
module=$(push capi-guard "v$version" --annotation-file oci-annotations.json \
  --config config.json:application/vnd.wasm.config.v1+json \
  annotated-policy.wasm:application/vnd.wasm.content.layer.v1+wasm)
replace "$policies/module/kustomization.yaml" 'value: .*' "value: registry://$module"

image=
if [[ -n $cli ]]; then
  scripts/pack-image.sh "$cli" "$work"
  image=$(push capi-guard-cli "v$version" "${timeless[@]}" \
    --config image.json:application/vnd.oci.image.config.v1+json \
    layer.tar.gz:application/vnd.oci.image.layer.v1.tar+gzip)
else
  echo "No image was pushed, so the chart's monitor and export need its value image." >&2
fi

mkdir -p "$pushed"
chart=
if command -v helm >/dev/null; then
  cp -R chart "$work/chart"
  replace "$work/chart/values.yaml" '^module: .*' "module: registry://$module"
  replace "$work/chart/values.yaml" '^image: .*' "image: \"$image\""
  replace "$work/chart/values.yaml" '^    manual: .*' "    manual: ${MANUAL_URL:-docs}"
  archive=capi-guard-$version.tgz
  helm package "$work/chart" --destination "$work" >/dev/null
  # Through oras, so that one login and one set of flags serve all three.
  printf '{"apiVersion":"v2","name":"capi-guard","version":"%s"}' "$version" >"$work/chart.json"
  chart=$(push charts/capi-guard "$version" "${timeless[@]}" \
    --config chart.json:application/vnd.cncf.helm.config.v1+json \
    "$archive:application/vnd.cncf.helm.chart.content.v1.tar+gzip")
  cp "$work/$archive" "$pushed"
  echo "To install with Helm: helm install capi-guard oci://$registry/charts/capi-guard" >&2
else
  echo "No chart was pushed, since helm is not on PATH." >&2
fi

printf '%s\n' "$module" ${image:+"$image"} ${chart:+"$chart"} >"$pushed/references.txt"
echo "Next: kubectl apply -k $policies" >&2
echo "$module"
