#!/usr/bin/env bash
# The pipeline: a clean build, each stage recorded as a section. Run it at the top of the checkout.
#   BUILDTREND_SHELL  the path of buildtrend.sh
#   SUBMIT_URL        such as http://127.0.0.1:8080/submit.php?project=tally
#   BUILDTREND_MODULE the path of BuildTrend.cmake, to record each command; optional
#   BUILD_DIR, CTEST  optional
set -eu

# shellcheck source=/dev/null
. "${BUILDTREND_SHELL:?}"

build_dir=${BUILD_DIR:-$PWD/build}
url="${SUBMIT_URL:?}&branch=$(git rev-parse --abbrev-ref HEAD)"

stage() {
    "${CTEST:-ctest}" -V -S dashboard.cmake -DSTAGE="$1" -DBUILD_DIR="$build_dir" -DURL="$url"
}

rm -rf "$build_dir"
run_section configure Configure collapsed "CMake failed" stage configure
run_section build Build collapsed "The build failed" stage build

section_start check Check
run_section test Test collapsed "Some tests failed" stage test
run_section smoke "Smoke test" collapsed "tally does not run" "$build_dir/tally" <"$build_dir/corpus.txt"
section_end

run_section submit Submit collapsed "The results were not taken" stage submit
