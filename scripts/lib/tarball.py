"""The two halves of `scripts/package tarball`: `build FOLDER`, then `pack FOLDER DESTINATION`.

The program is built with conda-forge's compiler and libraries, which are made for an old glibc.
libcsv, which conda-forge lacks, is the system's. The tarball holds every library that it loads,
but for glibc's own.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import conda_forge
from conda_forge import GLIBC, Package

ROOT = Path(__file__).resolve().parents[2]
MACHINE = platform.machine()
PLATFORM = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"

FONT = "font-ttf-dejavu-sans-mono"
TOOLS = [f"gcc_impl_{PLATFORM}", f"sysroot_{PLATFORM}={GLIBC}", "patchelf"]
# expat and xorg-xorgproto only let pkg-config resolve cairo. libarchive's other build links LZO,
# which is under the GPL.
LIBRARIES = """expat freetype glib jansson libarchive=*=lgpl* libcurl libmicrohttpd libpng
    libpq libsqlite libxml2-devel pango xorg-xorgproto xxhash yajl zlib zstd""".split()
# The program loads it when it draws a chart.
PANGO = "libpangocairo-1.0.so.0"
LIBCSV = Path(f"/usr/lib/{MACHINE}-linux-gnu/libcsv.so.3")
LIBCSV_LICENCES = ["/usr/share/doc/libcsv3/copyright", "/usr/share/common-licenses/LGPL-2.1"]
# ICU would double the tarball, so these are the newest builds that do not load it. Take one off
# the list if it lags behind a security fix.
WITHOUT_ICU = ["libcurl", "libsqlite", "libxml2-16"]
# Large, and asked for by other packages, but of no use to this build.
UNUSED = ["libsanitizer", f"libstdcxx-devel_{PLATFORM}", "packaging", "pip", "python", "tk"]
# SQLite is in the public domain, and has no licence text.
NO_LICENCE_TEXT = ["blessing"]

# The old glibc's inline strtok_r only causes false warnings.
C_FLAGS = "-fstack-protector-strong -D_FORTIFY_SOURCE=2 -D__NO_STRING_INLINES"
PART_OF_GLIBC = re.compile(r"ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util)\.so\.\d")
LIBRARY_FOLDER = "lib/buildtrend"


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, env={**os.environ, **variables}, check=True)


def tool(prefix: Path, name: str) -> Path:
    return prefix / "bin" / f"{MACHINE}-conda-linux-gnu-{name}"


def install_toolchain(prefix: Path) -> bool:
    releases = conda_forge.solve(prefix.parent, [FONT, *TOOLS, *LIBRARIES])
    # Solved alone, as the packages of cairo and libpq ask for ICU though their libraries do not.
    lean = conda_forge.solve(prefix.parent, WITHOUT_ICU, pin="icu<0.0a0")
    for name in WITHOUT_ICU:
        if lean[name].version != releases[name].version:
            print(f"{name} is {lean[name].version}: {releases[name].version} would bring ICU")
        releases[name] = lean[name]
    wanted = [release for name, release in (lean | releases).items() if name not in UNUSED]
    return conda_forge.install(prefix, wanted)


def build(folder: Path) -> None:
    prefix, binary = folder / "conda", folder / "build"
    folder.mkdir(exist_ok=True)
    if install_toolchain(prefix):
        shutil.rmtree(binary, ignore_errors=True)
    shutil.copy2(LIBCSV, prefix / "lib")
    shutil.copy2("/usr/include/csv.h", prefix / "include")
    (font,) = (package for package in conda_forge.packages(prefix) if package.name == FONT)
    settings = {
        "BUILDTREND_FONT": prefix / "fonts" / "DejaVuSans.ttf",
        "BUILDTREND_FONT_LICENSE": font.licence_folders[0] / "LICENSE",
        "BUILDTREND_PCH": "ON",
        "CMAKE_BUILD_RPATH": prefix / "lib",
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_C_COMPILER": tool(prefix, "gcc"),
        "CMAKE_C_FLAGS": f'{C_FLAGS} "-ffile-prefix-map={ROOT}=."',
        "CMAKE_EXE_LINKER_FLAGS": "-Wl,--as-needed,-z,relro,-z,now",
        "CSV_INCLUDE_DIR": prefix / "include",
        "CSV_LIBRARY": prefix / "lib" / LIBCSV.name,
    }
    run(
        *("cmake", "-S", ROOT, "-B", binary, "-G", "Ninja", "--log-level=WARNING"),
        *(f"-D{name}={value}" for name, value in settings.items()),
        CMAKE_PREFIX_PATH="",
        PKG_CONFIG_PATH="",
        PKG_CONFIG_LIBDIR=f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig",
    )
    run("cmake", "--build", binary)


def read_elf(prefix: Path, path: Path, option: str, pattern: str) -> list[str]:
    command = [str(tool(prefix, "readelf")), "--wide", option, str(path)]
    text = subprocess.check_output(command, env={"LC_ALL": "C"}, text=True)
    return re.findall(pattern, text)


def bundle_libraries(prefix: Path, path: Path, destination: Path) -> None:
    """Copies all that `path` loads, directly or not."""
    for name in read_elf(prefix, path, "--dynamic", r"\(NEEDED\).*\[(.*)\]"):
        if not PART_OF_GLIBC.fullmatch(name) and not (destination / name).exists():
            shutil.copyfile(prefix / "lib" / name, destination / name)
            bundle_libraries(prefix, destination / name, destination)


def check_portable(prefix: Path, path: Path) -> None:
    def numbers(version: str) -> list[int]:
        return [int(number) for number in version.split(".")]

    for version in read_elf(prefix, path, "--version-info", r"Name: GLIBC_(?!PRIVATE)(\S+)"):
        if not version[0].isdigit() or numbers(version) > numbers(GLIBC):
            raise SystemExit(f"{path.name} needs GLIBC_{version}, which is newer than {GLIBC}")
    for search_path in read_elf(prefix, path, "--dynamic", r"\(R(?:UN)?PATH\).*\[(.*)\]"):
        if not all(place.startswith("$ORIGIN") for place in search_path.split(":")):
            raise SystemExit(f"{path.name} looks for libraries outside the tarball: {search_path}")


def copy_licences(package: Package, others: list[Package], destination: Path) -> None:
    # Of the packages made from one source, sometimes only one has its licence.
    relatives = [other for other in others if other.sources == package.sources]
    folders = next(filter(None, (one.licence_folders for one in [package, *relatives])), [])
    if not folders and package.licence not in NO_LICENCE_TEXT:
        raise SystemExit(f"no licence text was found for {package.name} ({package.licence})")
    for folder in folders:
        shutil.copytree(folder, destination, dirs_exist_ok=True)


def credit_libcsv(destination: Path) -> list[str]:
    destination.mkdir(parents=True)
    for licence in LIBCSV_LICENCES:
        shutil.copy(licence, destination)
    query = ["dpkg-query", "--show", "--showformat=${source:Version}", "libcsv3"]
    version = subprocess.check_output(query, text=True)
    return [
        f"\nlibcsv {version}, from the package libcsv3 of Debian or Ubuntu, not from conda-forge",
        f"  files:   {LIBCSV.name}",
        "  licence: LGPL-2.1-or-later",
        "  source:  https://deb.debian.org/debian/pool/main/libc/libcsv/",
    ]


def credit_libraries(prefix: Path, libraries: list[Path], destination: Path) -> None:
    """Writes the licences of the packages that `libraries` are from, and a list of them."""
    packages = conda_forge.packages(prefix)
    unclaimed = {library.name for library in libraries} - {LIBCSV.name}
    lines = [
        f"The libraries in {LIBRARY_FOLDER} are from these packages of conda-forge, stripped and",
        "otherwise unchanged. Each package has its build script and patches in info/recipe.",
    ]
    for package in packages:
        owned = sorted(
            name
            for name in unclaimed
            if str((prefix / "lib" / name).resolve().relative_to(prefix)) in package.files
        )
        if not owned:
            continue
        if not package.sources:
            raise SystemExit(f"the recipe of {package.name} names no source")
        unclaimed -= set(owned)
        copy_licences(package, packages, destination / package.name)
        lines += [
            f"\n{package.name} {package.version} {package.build}",
            f"  files:   {' '.join(owned)}",
            f"  licence: {package.licence}",
            *(f"  source:  {source}" for source in package.sources),
        ]
    if unclaimed:
        raise SystemExit(f"no package owns {', '.join(sorted(unclaimed))}")
    lines += credit_libcsv(destination / "libcsv")
    (destination / "libraries.txt").write_text("\n".join(lines) + "\n")


def pack(folder: Path, destination: Path) -> None:
    prefix, binary = folder / "conda", folder / "build"
    cache = (binary / "CMakeCache.txt").read_text()
    (version,) = re.findall(r"(?m)^CMAKE_PROJECT_VERSION:\w+=(.*)", cache)
    top = folder / "stage" / f"buildtrend-{version}-linux-{MACHINE}"
    program, launcher = top / "bin" / "buildtrend", top / "bin" / "buildtrend-launch"

    shutil.rmtree(top.parent, ignore_errors=True)
    run("cmake", "--install", binary, "--prefix", top, "--strip", DESTDIR="")
    (top / LIBRARY_FOLDER).mkdir(parents=True)
    bundle_libraries(prefix, program, top / LIBRARY_FOLDER)
    shutil.copyfile(prefix / "lib" / PANGO, top / LIBRARY_FOLDER / PANGO)
    bundle_libraries(prefix, prefix / "lib" / PANGO, top / LIBRARY_FOLDER)
    libraries = sorted((top / LIBRARY_FOLDER).iterdir())
    run(tool(prefix, "strip"), "--strip-unneeded", *libraries)

    # RPATH, unlike RUNPATH, comes before the LD_LIBRARY_PATH that a cluster's modules set.
    patchelf = prefix / "bin" / "patchelf"
    run(patchelf, "--force-rpath", "--set-rpath", f"$ORIGIN/../{LIBRARY_FOLDER}", program)
    run(patchelf, "--remove-rpath", launcher)
    for path in (program, launcher, *libraries):
        check_portable(prefix, path)
    credit_libraries(prefix, libraries, top / "share" / "doc" / "buildtrend" / "licenses")

    run(
        *("tar", "--create", "--gzip", "--file", destination / f"{top.name}.tar.gz", "--sort=name"),
        *("--owner=0", "--group=0", "--numeric-owner", "--mode=u+w,go=rX"),
        *("--directory", top.parent, top.name),
    )


if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["build", folder]:
                build(Path(folder).resolve())
            case ["pack", folder, destination]:
                pack(Path(folder).resolve(), Path(destination).resolve())
            case _:
                sys.exit(__doc__)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed with status {error.returncode}")
