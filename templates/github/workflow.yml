name: CI
on: [push, pull_request]

permissions:
  contents: read

# Only if the program is neither on PATH nor in ci/buildtrend.tar.gz. Write the values here: a fork's
# pull request gets no repository variables.
# env:
#   BUILDTREND_URL: https://example.org/buildtrend.tar.gz
#   BUILDTREND_SHA256: CHECKSUM

jobs:
  build:
    name: build-${{ matrix.compiler }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        compiler: [gcc, clang]
    env:
      BUILDTREND_JOB: build-${{ matrix.compiler }}
      CC: ${{ matrix.compiler }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/buildtrend/setup
        continue-on-error: true
      - run: |
          . ci/buildtrend.sh
          run_section configure Configure collapsed "CMake failed" \
            cmake -B build -DCMAKE_PROJECT_INCLUDE="$PWD/ci/BuildTrend.cmake"
          run_section build Build collapsed "The build failed" cmake --build build
      - if: always()
        uses: ./.github/actions/buildtrend/upload

  check:
    needs: [build]
    if: "!cancelled() && github.event_name == 'pull_request'"
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pages: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 50 # for the commits' Buildtrend-Accept trailers
      - uses: ./.github/actions/buildtrend/setup
      - uses: ./.github/actions/buildtrend/check

  timings:
    needs: [build]
    if: >-
      !cancelled() &&
      github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    concurrency: buildtrend-history
    permissions:
      actions: write # to delete older copies of the history
      contents: read
      deployments: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 50 # for the commits' Buildtrend-Accept trailers
      - uses: ./.github/actions/buildtrend/setup
      - id: site
        uses: actions/configure-pages@v6
      - uses: ./.github/actions/buildtrend/publish
        with:
          site-url: ${{ steps.site.outputs.base_url }}
      # Two artifacts of one name would make the deployment of a re-run fail.
      - uses: actions/upload-pages-artifact@v5
        with:
          name: site-${{ github.run_attempt }}
          path: public
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: site-${{ github.run_attempt }}
