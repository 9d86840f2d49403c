name: Upload timings
description: Keeps this job's timings.json as an artifact. It never fails the job.

inputs:
  path:
    description: The timings file, if it is not $BUILDTREND_TIMINGS or timings.json
    required: false

runs:
  using: composite
  steps:
    - id: stage
      if: always()
      continue-on-error: true
      shell: bash
      env:
        TIMINGS: ${{ inputs.path }}
      run: |
        file=${TIMINGS:-${BUILDTREND_TIMINGS:-timings.json}}
        if [[ ! -f $file ]]; then
          echo "::warning::This job recorded no timings"
          exit 0
        fi
        mkdir -p "$RUNNER_TEMP/buildtrend-upload"
        cp -- "$file" "$RUNNER_TEMP/buildtrend-upload/timings.json"
        # A name can be used once in a run. The checksum tells matrix legs and attempts apart.
        sum=$(cksum <"$file")
        echo "name=timings-$GITHUB_JOB-${sum%% *}" >>"$GITHUB_OUTPUT"
    - if: always() && steps.stage.outputs.name
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.stage.outputs.name }}
        path: ${{ runner.temp }}/buildtrend-upload/timings.json
