name: capi-guard
description: Checks Cluster API manifests, and says which machines a pull request would create, replace or delete.
inputs:
  path:
    description: The folder to check and plan.
    default: .
  since:
    description: The revision to compare with. A pull request is checked out as a merge, whose first parent is its target.
    default: HEAD^1
  settings:
    description: The file with the policy's settings.
    default: ""
  fail-on:
    description: What in the plan fails the job. If empty, nothing does.
    default: delete,unknown,refused
  fetch:
    description: Whether Helm and kustomize may download charts and bases.
    default: "false"
  download-url:
    description: The folder with a release's files. By default it is the release of this action's own version.
    default: ""
  sha256:
    description: The checksum of this platform's archive. By default the release's checksums.txt gives it.
    default: ""
  token:
    description: The token for the comment. If empty, the plan goes only to the job's summary.
    default: ${{ github.token }}
  comment-author:
    description: The user whom the token stands for. Nobody else's comment is ever edited.
    default: github-actions[bot]
runs:
  using: composite
  steps:
    - name: Download capi-guard
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/download.sh"'
      env:
        DOWNLOAD_URL: ${{ inputs.download-url }}
        SHA256: ${{ inputs.sha256 }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - name: Check and plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/review.sh"'
      env:
        FOLDER: ${{ inputs.path }}
        SINCE: ${{ inputs.since }}
        SETTINGS: ${{ inputs.settings }}
        FAIL_ON: ${{ inputs.fail-on }}
        FETCH: ${{ inputs.fetch }}
    - name: Comment
      if: ${{ !cancelled() }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/comment.sh"'
      env:
        FOLDER: ${{ inputs.path }}
        TOKEN: ${{ inputs.token }}
        AUTHOR: ${{ inputs.comment-author }}
        NUMBER: ${{ github.event.pull_request.number }}
