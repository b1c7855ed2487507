#!/usr/bin/env bash
# pack-image.sh CLI FOLDER: writes layer.tar.gz and image.json, the two parts of an image that has only this file.
set -euo pipefail
platform=$("$(dirname "$0")/platform.sh")

mkdir "$2/root"
install -m 0755 "$1" "$2/root/capi-guard"
tar --create --file "$2/layer.tar" --directory "$2/root" --owner=0 --group=0 --numeric-owner --mtime=@0 capi-guard
digest=$(sha256sum "$2/layer.tar" | cut -d' ' -f1)
gzip --no-name "$2/layer.tar"
cat >"$2/image.json" <<END
{
  "os": "linux",
  "architecture": "${platform#*-}",
  "config": {"User": "65532:65532", "Entrypoint": ["/capi-guard"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}
}
END
