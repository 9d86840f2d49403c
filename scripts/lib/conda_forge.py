"""Installs conda-forge's packages with micromamba, and lists the files of each."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

GLIBC = "2.17"
# The libraries look for their settings and plug-ins under the prefix that they were installed for,
# wherever they run. This one no user can create.
PREFIX = "/nonexistent"
PACKAGE_ADDRESS = re.compile(r"/(linux-\w+|noarch)/[^/]+\.(conda|tar\.bz2)$")


@dataclass
class Release:
    version: str
    address: str


def solve(folder: Path, specs: list[str], pin: str = "") -> dict[str, Release]:
    """The newest packages, by name, that meet `specs` and run on GLIBC."""
    done = subprocess.run(
        ["micromamba", "create", "--dry-run", "--json", "--yes", "--prefix", f"{folder}/unused"]
        + ["--override-channels", "--channel", "conda-forge", *specs],
        env={**os.environ, "CONDA_OVERRIDE_GLIBC": GLIBC}
        | ({"MAMBA_PINNED_PACKAGES": pin} if pin else {}),
        stdout=subprocess.PIPE,
        text=True,
    )
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout}micromamba could not choose the packages")
    return {
        package["name"]: Release(package["version"], f"{package['url']}#{package['sha256']}")
        for package in json.loads(done.stdout)["actions"]["LINK"]
    }


def install(prefix: Path, releases: list[Release]) -> bool:
    """Leaves exactly `releases` in `prefix`. False if they were there already."""
    wanted = "\n".join(["@EXPLICIT", *sorted(release.address for release in releases), ""])
    installed = prefix / "installed.txt"
    if installed.exists() and installed.read_text() == wanted:
        if all(package.unpacked.exists() for package in packages(prefix)):
            return False
    shutil.rmtree(prefix, ignore_errors=True)
    request = prefix.with_suffix(".txt")
    request.write_text(wanted)
    subprocess.run(
        ["micromamba", "create", "--quiet", "--yes", "--file", str(request)]
        + ["--prefix", str(prefix), "--relocate-prefix", PREFIX],
        check=True,
    )
    for path in prefix.glob("*/pkgconfig/*.pc"):
        if PREFIX in (text := path.read_text()):
            path.write_text(text.replace(PREFIX, "${pcfiledir}/../.."))
    request.rename(installed)
    return True


@dataclass
class Package:
    name: str
    version: str
    build: str
    licence: str
    files: list[str]
    unpacked: Path  # in micromamba's cache, which alone has the licences and the recipe

    @property
    def sources(self) -> list[str]:
        """The addresses of the archives that it was built from."""
        for name in ("rendered_recipe.yaml", "meta.yaml"):
            if (recipe := self.unpacked / "info" / "recipe" / name).exists():
                found = re.findall(r"(?m)^[ -]*url:[\s-]*(\w+://\S+)", recipe.read_text())
                # A rendered recipe also has the addresses of the packages that built it.
                return [url for url in dict.fromkeys(found) if not PACKAGE_ADDRESS.search(url)]
        return []

    @property
    def licence_folders(self) -> list[Path]:
        places = [self.unpacked / "info" / "licenses", *self.unpacked.glob("share/licenses/*")]
        return [place for place in places if place.is_dir()]


def packages(prefix: Path) -> list[Package]:
    records = [json.loads(path.read_text()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    return [
        Package(
            record["name"],
            record["version"],
            record["build"],
            record["license"],
            record["files"],
            Path(record["extracted_package_dir"]),
        )
        for record in records
    ]
