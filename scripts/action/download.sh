#!/usr/bin/env bash
# Puts a released CLI into RUNNER_TEMP/capi-guard, once its checksum is right.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)

# An earlier use of the action in this job has left its files.
folder=$RUNNER_TEMP/capi-guard
rm -rf "$folder"
mkdir "$folder"
cd "$folder"

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$project/Cargo.toml")
url=${DOWNLOAD_URL:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version}
archive=capi-guard-$("$project/scripts/platform.sh").tar.gz

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" --url "${url%/}/$1" || {
    echo "Cannot download $1 from $url. If the release is elsewhere, set download-url." >&2
    exit 2
  }
}

expected=$SHA256
if [[ -z $expected ]]; then
  download checksums.txt
  expected=$(awk -v archive="$archive" '$2 == archive { print $1 }' checksums.txt)
fi
download "$archive"
actual=$(openssl dgst -sha256 -r "$archive" | cut -d' ' -f1)
if [[ $actual != "$expected" ]]; then
  echo "$archive has the checksum $actual, and should have ${expected:-one in checksums.txt}. It was not unpacked." >&2
  exit 2
fi
tar -xzf "$archive" capi-guard
