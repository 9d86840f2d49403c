name: Collect timings and draw them
description: >-
  Adds this run to the history, keeps that as an artifact, and writes the site to a folder.
  It needs buildtrend on PATH, `actions: write` to delete the older copies of the history, and
  `deployments: read` and `pages: read` to learn whether the project has a site of its own.

inputs:
  site-url:
    description: The published site, whose copy of the history outlives the artifacts
    required: false
  out:
    description: The folder for the site
    default: public
  collect-flags:
    description: More flags for `buildtrend collect`, split at white space
    required: false
  pages-flags:
    description: More flags for `buildtrend pages`, split at white space
    required: false
  webhook-url:
    description: Where to send each new regression; give it from a secret
    required: false
  webhook-style:
    description: "`json`, or `slack` for Slack and Mattermost"
    required: false
  token:
    description: The token that reads runs and artifacts
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: collect
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SITE_URL: ${{ inputs.site-url }}
        MORE_FLAGS: ${{ inputs.collect-flags }}
      run: |
        read -ra flags <<<"${MORE_FLAGS//$'\n'/ }"
        [[ -z $SITE_URL ]] || flags+=(--site-url "$SITE_URL")
        # If `collect` fails but has written a history, only some jobs are missing from it.
        rm -f history.jsonl history.detail
        if ! buildtrend collect github --history history.jsonl --delete-old-copies "${flags[@]}"; then
          [[ -f history.jsonl ]] || exit 1
          echo "::warning::Some jobs could not be read; publishing the others"
        fi
    - shell: bash
      env:
        OUT: ${{ inputs.out }}
        BUILDTREND_WEBHOOK_URL: ${{ inputs.webhook-url }}
        BUILDTREND_WEBHOOK_STYLE: ${{ inputs.webhook-style }}
        MORE_FLAGS: ${{ inputs.pages-flags }}
      run: |
        read -ra flags <<<"${MORE_FLAGS//$'\n'/ }"
        buildtrend pages --history history.jsonl --out "$OUT" "${flags[@]}"
    # After `pages`, which prunes the detail file, and even if that has failed.
    - if: always() && steps.collect.outcome == 'success'
      uses: actions/upload-artifact@v7
      with:
        name: buildtrend-history
        path: |
          history.jsonl
          history.detail
        overwrite: true
