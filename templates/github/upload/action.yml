name: Upload timings
description: >-
  Keeps this job's timings.json as an artifact, with a pack of its build if it has buildtrend and a
  build folder with the CMake module's log. It never fails the job.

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
          echo "::warning::This job recorded no timings, so nothing is uploaded"
          exit 0
        fi
        staged=$RUNNER_TEMP/buildtrend-upload
        rm -rf "$staged"
        mkdir -p "$staged"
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
        fi >"$staged/timings.json"

        folders=()
        if [[ -n $BUILDTREND_BUILD_DIR ]]; then
          folders=("$BUILDTREND_BUILD_DIR")
        elif command -v buildtrend >/dev/null; then
          while IFS= read -r -d '' found; do
            [[ ! -d ${found%/*}/buildtrend-log ]] || folders+=("${found%/*}")
          done < <(find . -maxdepth 4 -name buildtrend-targets.json -print0)
        fi
        if [[ ${#folders[@]} != 0 ]]; then
          # The pack takes its job's name from the timings.
          flags=(--out "$staged/buildtrend.pack")
          ! git rev-parse --git-dir >/dev/null 2>&1 || flags+=(--repo .)
          if buildtrend pack "${flags[@]}" "$staged/timings.json" "${folders[@]}"; then
            # The history soon has its own copy of this.
            echo days=14 >>"$GITHUB_OUTPUT"
          else
            echo "::warning::The build could not be packed, so findings cannot name its files"
          fi
        fi

        # A name can be used once in a run. The checksum tells matrix legs and attempts apart.
        sum=$(cksum <"$staged/timings.json")
        echo "name=timings-$GITHUB_JOB-${sum%% *}" >>"$GITHUB_OUTPUT"
    - if: always() && steps.stage.outputs.name
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.stage.outputs.name }}
        path: ${{ runner.temp }}/buildtrend-upload
        retention-days: ${{ steps.stage.outputs.days }}
