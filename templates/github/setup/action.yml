name: Set up buildtrend
description: >-
  Leaves buildtrend on PATH. If it is not there yet, it comes from the tarball at $BUILDTREND_URL,
  which is checked against $BUILDTREND_SHA256 and cached.

runs:
  using: composite
  steps:
    - id: look
      shell: bash
      run: command -v buildtrend >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - if: steps.look.outputs.missing
      uses: actions/cache@v6
      with:
        key: buildtrend-${{ env.BUILDTREND_SHA256 }}
        path: ${{ runner.temp }}/buildtrend/buildtrend.tar
    - if: steps.look.outputs.missing
      shell: bash
      run: |
        : "${BUILDTREND_URL:?is needed, as buildtrend is not on PATH}"
        : "${BUILDTREND_SHA256:?is needed to check the download}"
        mkdir -p "$RUNNER_TEMP/buildtrend"
        cd "$RUNNER_TEMP/buildtrend"
        intact() { echo "$BUILDTREND_SHA256  buildtrend.tar" | sha256sum -c >/dev/null 2>&1; }
        intact || curl -fsSL --retry 3 -o buildtrend.tar "$BUILDTREND_URL"
        intact || { echo "::error::The download does not match BUILDTREND_SHA256"; exit 1; }
        tar -xf buildtrend.tar --strip-components=1
        echo "$PWD/bin" >>"$GITHUB_PATH"
