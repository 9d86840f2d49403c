# buildtrend times its own workflow, with its own actions and the program that it has just built.
name: CI
on:
  push:
    branches: [main]
    tags: ["*"]
  pull_request:

permissions:
  contents: read

env:
  BUILDTREND_MACHINE: debian-12

jobs:
  # Packaging is a job apart from the tests, so that charts are drawn when those fail too.
  build:
    name: ${{ matrix.job }}
    strategy:
      fail-fast: false
      matrix:
        job: [test, package]
    runs-on: ubuntu-latest
    # Debian 12 with micromamba. The tests of installing need user namespaces.
    container:
      image: mambaorg/micromamba:debian12-slim
      options: --user root --privileged
    defaults:
      run:
        shell: bash
    env:
      BUILDTREND_JOB: ${{ matrix.job }}
    steps:
      - name: Install git, without which the checkout is no repository
        run: |
          apt-get -qq update
          apt-get -qq install -y --no-install-recommends ca-certificates git
          git config --system safe.directory '*'
      - uses: actions/checkout@v7
      - if: matrix.job == 'test'
        run: .ci/run --full
      - if: matrix.job == 'package'
        run: |
          . shell/buildtrend.sh
          run_section package Package collapsed "Packaging failed" scripts/package
      - if: matrix.job == 'package'
        uses: actions/upload-artifact@v7
        with:
          name: packages
          path: dist
          overwrite: true
      - if: always()
        uses: ./templates/github/upload

  release:
    needs: [build]
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: packages
          path: dist
      - env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        # The release is there already if the tag was made with it, or this is a second attempt.
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 ||
            gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md."
          gh release upload "$GITHUB_REF_NAME" --clobber dist/buildtrend* dist/SHA256SUMS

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
      - uses: ./.github/actions/this-build
      - uses: ./templates/github/check

  timings:
    needs: [build]
    if: "!cancelled() && github.ref == 'refs/heads/main'"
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
      - uses: ./.github/actions/this-build
      - id: site
        uses: actions/configure-pages@v6
      - uses: ./templates/github/publish
        with:
          site-url: ${{ steps.site.outputs.base_url }}
      - uses: actions/upload-pages-artifact@v5
        with:
          name: site-${{ github.run_attempt }}
          path: public
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: site-${{ github.run_attempt }}
