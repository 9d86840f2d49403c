name: CI
on: [push, pull_request]

permissions:
  contents: read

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
      - run: |
          . ci/buildtrend.sh
          run_section configure Configure collapsed "CMake failed" cmake -B build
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
      pull-requests: write
    env:
      BUILDTREND_URL: ${{ vars.BUILDTREND_URL }}
      BUILDTREND_SHA256: ${{ vars.BUILDTREND_SHA256 }}
    steps:
      - uses: actions/checkout@v7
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
      actions: read
      contents: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    env:
      BUILDTREND_URL: ${{ vars.BUILDTREND_URL }}
      BUILDTREND_SHA256: ${{ vars.BUILDTREND_SHA256 }}
    steps:
      - uses: actions/checkout@v7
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
