name: Check the timings of a pull request
description: >-
  Compares each job of this run with the default branch, and reports in the step summary and in a
  comment. It needs buildtrend on PATH, `actions: read` and, to comment, `pull-requests: write`.

inputs:
  check-flags:
    description: More flags for `buildtrend check`, such as budgets, split at white space
    required: false
  collect-flags:
    description: More flags for `buildtrend collect`, such as --site-url, split at white space
    required: false
  fail:
    description: Whether a regression or an exceeded budget fails the step
    default: "false"
  token:
    description: The token that reads artifacts and writes the comment
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        CHECK_FLAGS: ${{ inputs.check-flags }}
        COLLECT_FLAGS: ${{ inputs.collect-flags }}
        FAIL: ${{ inputs.fail }}
      run: |
        history=$(mktemp -d)/history.jsonl
        read -ra flags <<<"${COLLECT_FLAGS//$'\n'/ }"
        if ! buildtrend collect github --history "$history" --for-check "${flags[@]}"; then
          [[ -f $history ]] || exit 1
          echo "::warning::Some jobs could not be read; checking the others"
        fi
        if ! grep -q "$GITHUB_SHA" "$history"; then
          echo "::warning::No job of this run recorded timings, so there is nothing to check"
          exit 0
        fi
        read -ra flags <<<"${CHECK_FLAGS//$'\n'/ }"
        flags+=(--history "$history" --commit "$GITHUB_SHA" --all-jobs)
        buildtrend comment github "${flags[@]}" || echo "::warning::The report could not be posted"
        status=0
        buildtrend check "${flags[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY" || status=$?
        [[ $status == 3 && $FAIL != true ]] || exit "$status"
        echo "::warning::The build is slower, or over a budget; see the summary"
