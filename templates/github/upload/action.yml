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
        MATRIX: ${{ toJSON(matrix) }}
      run: |
        file=${TIMINGS:-${BUILDTREND_TIMINGS:-timings.json}}
        if [[ ! -f $file ]]; then
          echo "::warning::This job recorded no timings"
          exit 0
        fi
        mkdir -p "$RUNNER_TEMP/buildtrend-upload"
        # All legs of a matrix have one GITHUB_JOB, so the leg's values are added to that name.
        export LC_ALL=C
        leg='' rest=${MATRIX:-null}
        token='^[][{},[:space:]]*("(([^"\]|\\.)*)"|[^][{},"[:space:]]+)([[:space:]]*:)?'
        while [[ $rest =~ $token ]]; do
          rest=${rest:${#BASH_REMATCH[0]}}
          case ${BASH_REMATCH[4]:+key}${BASH_REMATCH[1]} in
          key* | null | '""') ;;
          *) leg=${leg:+$leg, }${BASH_REMATCH[2]:-${BASH_REMATCH[1]}} ;;
          esac
        done
        [[ ${#leg} -le 500 ]] || leg=$(cksum <<<"$leg" | cut -d ' ' -f 1)
        own="\"job\": \"$GITHUB_JOB\"," first=$(head -n 1 <"$file")
        if [[ -n $leg && $first == *"$own"* ]]; then
          printf '%s\n' "${first%%"$own"*}\"job\": \"$GITHUB_JOB ($leg)\",${first#*"$own"}"
          tail -n +2 <"$file"
        else
          cat <"$file"
        fi >"$RUNNER_TEMP/buildtrend-upload/timings.json"
        # A name can be used once in a run. The checksum tells matrix legs and attempts apart.
        sum=$(cksum <"$RUNNER_TEMP/buildtrend-upload/timings.json")
        echo "name=timings-$GITHUB_JOB-${sum%% *}" >>"$GITHUB_OUTPUT"
    - if: always() && steps.stage.outputs.name
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.stage.outputs.name }}
        path: ${{ runner.temp }}/buildtrend-upload/timings.json
