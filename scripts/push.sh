#!/usr/bin/env bash
# push.sh REGISTRY VERSION ANNOTATIONS: publishes annotated-policy.wasm as `kwctl push` would,
# points policies/ at it, and prints its reference by digest.
set -euo pipefail
cd "$(dirname "$0")/.."

registry=${1#registry://}
registry=${registry%/}
if [[ ! $registry =~ ^[A-Za-z0-9][A-Za-z0-9.:-]*(/[a-z0-9._-]+)*$ ]]; then
  echo "REGISTRY must be a host with an optional lower-case path, such as registry.example/team, and no tag." >&2
  exit 2
fi
repository=${registry%/capi-guard}/capi-guard

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf '{}' >"$work/config.json"

read -ra flags <<<"${ORAS_FLAGS:-}"
if [[ $repository =~ ^(localhost|127\.0\.0\.1)[:/] ]]; then
  flags+=(--plain-http)
fi
digest=$(oras push "$repository:v$2" --annotation-file "$3" --format 'go-template={{.digest}}' \
  --config "$work/config.json:application/vnd.wasm.config.v1+json" ${flags[@]+"${flags[@]}"} \
  annotated-policy.wasm:application/vnd.wasm.content.layer.v1+wasm)

module=${POLICIES:-policies}/module/kustomization.yaml
sed "s|value: .*|value: registry://$repository@$digest|" "$module" >"$work/module.yaml"
cat "$work/module.yaml" >"$module"
echo "Pushed $repository:v$2, and $module now names it. Next: kubectl apply -k policies" >&2
echo "$repository@$digest"
