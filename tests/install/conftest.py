"""The ways to install buildtrend. The packages are those that scripts/package left in dist/."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from account import Account, bare_system, bind, this_system
from harness import ROOT

QUICK_BUILD = ["-DBUILDTREND_PCH=ON", "-DCMAKE_C_FLAGS_RELEASE=-O0"]


def run(*command):
    subprocess.run(command, check=True)


@pytest.fixture(scope="session")
def scratch():
    """Unlike pytest's own folders, one that every user may enter."""
    with tempfile.TemporaryDirectory(prefix="buildtrend-install-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def tarball():
    (path,) = ROOT.glob("dist/*.tar.gz")
    return path


@pytest.fixture(scope="session")
def deb():
    (path,) = ROOT.glob("dist/*.deb")
    return path


@pytest.fixture(scope="session")
def from_tarball(scratch, tarball):
    """Moved to a path with a space, and started through symbolic links."""
    folder = scratch / "tarball"
    folder.mkdir()
    run("tar", "-xf", tarball, "-C", folder)
    (top,) = folder.iterdir()
    prefix = top.rename(folder / "my tools")
    (folder / "links").mkdir()
    for program in prefix.glob("bin/*"):
        (folder / "links" / program.name).symlink_to(program)
    return {"mounts": this_system() + bind(folder), "prefix": prefix, "programs": folder / "links"}


@pytest.fixture(scope="session")
def on_old_glibc(scratch, from_tarball):
    mounts = bare_system(scratch / "bare") + bind(from_tarball["prefix"].parent)
    return {**from_tarball, "mounts": mounts}


@pytest.fixture(scope="session")
def from_deb(scratch, deb):
    """Its /usr is mounted as /usr/local, so that the machine stays as it is."""
    run("dpkg-deb", "--extract", deb, scratch / "deb")
    prefix = Path("/usr/local")
    return {"mounts": this_system() + bind(scratch / "deb" / "usr", prefix), "prefix": prefix}


@pytest.fixture(scope="session")
def from_clone(scratch):
    """Built without optimisation, which is quicker, and then left without its sources."""
    clone, prefix = scratch / "clone", scratch / "installed"
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    run("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja", *QUICK_BUILD)
    run("cmake", "--build", clone / "build")
    run("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    return {"mounts": this_system() + bind(prefix), "prefix": prefix}


@pytest.fixture
def home(scratch, request):
    return scratch / request.node.name.replace("[", "-").rstrip("]")


@pytest.fixture
def user(request, home):
    """An account with the installation that the test's parameter names."""
    return Account(home, **request.getfixturevalue(request.param))
