#!/usr/bin/env bash
# Keeps one comment on the pull request up to date, for each folder that is planned.
set -euo pipefail
own=$RUNNER_TEMP/capi-guard
if [[ -z $TOKEN || -z $NUMBER ]]; then
  exit 0
fi
# An earlier plan must not pass for that of this commit.
if [[ ! -f $own/comment.md ]]; then
  printf '%s\n' "### There is no plan" "The job's log says why." >"$own/comment.md"
fi

issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
marker="<!-- capi-guard $(printf %s "$FOLDER" | openssl dgst -sha256 -r | cut -c1-12) -->"

# The token goes through a pipe, since a command line is public.
call() {
  printf 'Authorization: Bearer %s\n' "$TOKEN" |
    curl --fail --silent --show-error --header @- --header 'Content-Type: application/json' "$@"
}

own_comment() {
  local page=1 comments id
  while true; do
    comments=$(call "$issues/$NUMBER/comments?per_page=100&page=$page") || return
    id=$(jq --arg author "$AUTHOR" --arg marker "$marker" \
      'first(.[] | select(.user.login == $author and (.body | startswith($marker))) | .id)' <<<"$comments") || return
    if [[ -n $id || $(jq length <<<"$comments") -lt 100 ]]; then
      echo "$id"
      return
    fi
    page=$((page + 1))
  done
}

publish() {
  local id
  id=$(own_comment) || return
  if [[ -n $id ]]; then
    call --request PATCH --data-binary "@$own/request.json" "$issues/comments/$id"
  else
    call --data-binary "@$own/request.json" "$issues/$NUMBER/comments"
  fi
}

jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$own/comment.md" >"$own/request.json"
# The token of a pull request from a fork may only read.
publish >/dev/null || echo "::warning::The comment was not written, so see the job's summary. It needs pull-requests: write."
