# shellcheck shell=bash
# How every script begins: strict, at the top of the checkout, and able to install packages.
set -euo pipefail
unset CDPATH

# With --help, shows the comment that opens the script.
if [[ ${1-} == --help || ${1-} == -h ]]; then
    sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0"
    exit
fi

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=scripts/lib/packages.sh
. scripts/lib/packages.sh

heading() {
    printf '\n== %s\n' "$*" >&2
}

# Prints the path of a CTest that can time each command of a build, if there is one.
find_ctest4() {
    local candidate version

    for candidate in "${BUILDTREND_CTEST4-}" ctest "$PWD/.tools/bin/ctest"; do
        version=$("$candidate" --version 2>/dev/null) || continue
        if [[ $version =~ ([0-9]+)\.([0-9]+) ]] &&
            ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 403)); then
            command -v "$candidate"
            return
        fi
    done
}
