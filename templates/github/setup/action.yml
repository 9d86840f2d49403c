name: Set up buildtrend
description: >-
  Puts buildtrend on PATH. If it is not there yet, it comes from ci/buildtrend.tar.gz, or else from
  the tarball at $BUILDTREND_URL, which is checked against $BUILDTREND_SHA256 and cached.

runs:
  using: composite
  steps:
    - id: look
      shell: bash
      run: command -v buildtrend >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - if: steps.look.outputs.missing && env.BUILDTREND_SHA256
      uses: actions/cache@v6
      with:
        key: buildtrend-${{ env.BUILDTREND_SHA256 }}
        path: ${{ runner.temp }}/buildtrend/buildtrend.tar
    - if: steps.look.outputs.missing
      shell: bash
      run: |
        folder=$RUNNER_TEMP/buildtrend tarball=ci/buildtrend.tar.gz
        mkdir -p "$folder"
        if [ ! -f "$tarball" ]; then
          : "${BUILDTREND_URL:?is needed in the workflow file, as buildtrend is neither on PATH nor in $tarball}"
          : "${BUILDTREND_SHA256:?is needed to check the download}"
          tarball=$folder/buildtrend.tar
          intact() { echo "$BUILDTREND_SHA256  $tarball" | sha256sum -c >/dev/null 2>&1; }
          intact || curl -fsSL --retry 3 -o "$tarball" "$BUILDTREND_URL"
          intact || { echo "::error::The download does not match BUILDTREND_SHA256"; exit 1; }
        fi
        tar -xf "$tarball" -C "$folder" --strip-components=1
        # A launcher for another system would fail every compile.
        if ! "$folder/bin/buildtrend" --version; then
          rm -rf "${folder:?}/bin"
          echo "::error::The tarball's program does not run on this runner"
          exit 1
        fi
        echo "$folder/bin" >>"$GITHUB_PATH"
