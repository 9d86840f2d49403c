# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each script needs, and how they get installed.
#
# The build's packages elsewhere, untested (docs/install.md has Fedora's, which suit RHEL 10 with CRB):
#   openSUSE  gcc cmake ninja pkg-config npm dejavu-fonts pango-devel glib2-devel
#             lib{jansson,archive,csv,yajl,curl,microhttpd,png16,xml2,zstd}-devel
#             {postgresql,sqlite3,xxhash,zlib}-devel
#   Arch      gcc cmake ninja pkgconf npm ttf-dejavu pango glib2 jansson libarchive yajl
#             curl libmicrohttpd libpng postgresql-libs libxml2 zstd sqlite xxhash zlib, and libcsv
#             from the AUR

build_packages=(
    cmake fonts-dejavu-core gcc libc6-dev libcurl4-openssl-dev libpango1.0-dev libxml2-dev
    libglib2.0-dev libjansson-dev libmicrohttpd-dev libpng-dev libpq-dev libsqlite3-dev libxxhash-dev
    libarchive-dev libcsv-dev libyajl-dev libzstd-dev ninja-build pkg-config zlib1g-dev
)
demo_packages=("${build_packages[@]}" g++ git)
test_packages=(
    "${demo_packages[@]}" curl dash openssl locales nginx-light postgresql python3-feedparser python3-psycopg2 python3-pytest python3-pytest-xdist python3-yaml shellcheck
    ccache chromium-headless-shell clang firefox-esr fonts-vlgothic gfortran libbenchmark-dev make mandoc meson time zsh zstd
)
deb_packages=("${build_packages[@]}" dpkg-dev file)
tarball_packages=(cmake libcsv-dev ninja-build pkg-config python3)
install_test_packages=(
    "${deb_packages[@]}" bubblewrap busybox-static curl git openssl postgresql python3-psycopg2
    python3-pytest python3-pytest-xdist python3-yaml
)
fuzz_packages=("${build_packages[@]}" clang libclang-rt-14-dev)
lint_packages=("${build_packages[@]}" clang-format clang-tidy git shellcheck)

# install_packages NAME...: installs those that are missing, unless $BUILDTREND_NO_INSTALL is set.
install_packages() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)

    [[ -z ${BUILDTREND_NO_INSTALL-} ]] || return 0
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "There is no apt here. If a step fails, install this system's equivalents of: $*" >&2
        return 0
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    if command -v "${apt[0]}" >/dev/null; then
        # One unreachable source fails the update, yet the others may have all that is needed.
        "${apt[@]}" update || true
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" && return 0
    fi
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
    echo "If you have them from elsewhere, set BUILDTREND_NO_INSTALL=1." >&2
    return 1
}

# Debian's npm would displace a Node.js from elsewhere, so it is asked for only if there is none.
install_node() {
    if ! command -v node >/dev/null || ! command -v npm >/dev/null; then
        install_packages nodejs npm
    fi
}

# Installs what the web UI needs, and the reference implementation of GraphQL.
install_node_packages() {
    local folder

    [[ -z ${BUILDTREND_NO_INSTALL-} ]] || return 0
    install_node
    for folder in web tests/oracle; do
        [[ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] ||
            npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
    done
}
