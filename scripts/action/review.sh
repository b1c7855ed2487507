#!/usr/bin/env bash
# Runs `check` and `plan`, writes the text of the comment, and exits with the worse of their codes.
set -euo pipefail
own=$RUNNER_TEMP/capi-guard

flags=()
if [[ -n $SETTINGS ]]; then
  flags+=("--settings=$SETTINGS")
fi
if [[ $FETCH == true ]]; then
  flags+=(--fetch)
fi

# A pull request's text must not be taken for commands to the runner.
# On one stream, nothing can come out before or after the lines that say so.
exec 2>&1
token=$(openssl rand -hex 16)
echo "::stop-commands::$token"
checked=0
"$own/capi-guard" check ${flags[@]+"${flags[@]}"} -- "$FOLDER" || checked=$?
planned=0
"$own/capi-guard" plan "--since=$SINCE" --output=markdown ${FAIL_ON:+"--fail-on=$FAIL_ON"} ${flags[@]+"${flags[@]}"} \
  -- "$FOLDER" >"$own/plan.md" || planned=$?
cat "$own/plan.md"
echo "::$token::"

{
  case $checked in
    0) ;;
    1) printf '%s\n\n' "**The policy would deny a manifest.** The job's log says which." ;;
    *) printf '%s\n\n' "**Not every manifest could be checked.** The job's log says why." ;;
  esac
  if ((planned < 2)); then
    cat "$own/plan.md"
  else
    echo "### There is no plan"
    echo "The job's log says why. The checkout needs \`fetch-depth: 2\`, or 0."
  fi
} >"$own/comment.md"
cat "$own/comment.md" >>"$GITHUB_STEP_SUMMARY"
exit $((checked > planned ? checked : planned))
