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

# run_suite PRESET FOLDER [PYTEST_OPTION...]
run_suite() {
    local preset=$1 folder=$2

    shift 2
    heading "Building: $preset"
    cmake --preset "$preset" --log-level=WARNING &&
        cmake --build --preset "$preset" &&
        heading "Unit tests: $preset" &&
        G_SLICE=always-malloc ctest --test-dir "$folder" --output-on-failure --parallel "$(nproc)" &&
        heading "End-to-end tests: $preset" &&
        BUILDTREND_BINARY=$PWD/$folder/buildtrend "$python" scripts/lib/postgres.py \
            "$python" -m pytest -q -ra -n "$workers" "$@"
}
