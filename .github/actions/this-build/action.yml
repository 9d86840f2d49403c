name: Use this build
description: Leaves on PATH the buildtrend that this run has packaged.

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@v8
      with:
        name: packages
        path: ${{ runner.temp }}/buildtrend
    - shell: bash
      run: |
        cd "$RUNNER_TEMP/buildtrend"
        tar -xf buildtrend-*.tar.gz --strip-components=1
        echo "$PWD/bin" >>"$GITHUB_PATH"
