# shellcheck shell=bash disable=SC2154
# Installs what the tests need, and defines how they are run against one build.

install_packages "${test_packages[@]}"
install_node_packages
BUILDTREND_CTEST4=$(find_ctest4)
export BUILDTREND_CTEST4

# The packages above are for the system's Python, which may not be the first on PATH.
python=/usr/bin/python3
[[ -x $python ]] || python=python3

# One more than there are cores, since many tests wait for a server or a time-out.
workers=$(($(nproc) + 1))

# run_unit_tests PRESET FOLDER: the optimised build has them only if it was asked to.
run_unit_tests() {
    [[ $1 != release || -f $2/CTestTestfile.cmake ]] || return 0
    heading "Unit tests: $1"
    G_SLICE=always-malloc ctest --test-dir "$2" --output-on-failure --no-tests=error \
        --parallel "$(nproc)"
}

# run_suite PRESET FOLDER [PYTEST_OPTION...]
run_suite() {
    local preset=$1 folder=$2

    shift 2
    heading "Building: $preset"
    cmake --preset "$preset" --log-level=WARNING &&
        cmake --build --preset "$preset" &&
        run_unit_tests "$preset" "$folder" &&
        heading "End-to-end tests: $preset" &&
        BUILDTREND_BINARY=$PWD/$folder/buildtrend "$python" scripts/lib/postgres.py \
            "$python" -m pytest -q -ra -n "$workers" "$@"
}
