"""`init` sets a checkout up, and overwrites nothing."""

import re
import shutil
import subprocess
import tarfile
import textwrap

import pytest
import yaml
from harness import BINARY, ROOT

COMMON = {
    "ci/buildtrend.sh": "shell/buildtrend.sh",
    "ci/BuildTrend.cmake": "cmake/BuildTrend.cmake",
}
OWN = ["bin/buildtrend", "bin/buildtrend-launch", "lib/buildtrend/libz.so"]
OWN += ["share/buildtrend/buildtrend.sh", "share/doc/buildtrend/LICENSE"]


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def checkout(bt):
    (folder := bt.folder / "my checkout").mkdir()
    return folder


@pytest.fixture
def unpacked(bt):
    """A stand-in for the tarball's files, in a folder that has others too."""
    for name in [*OWN, "share/private.txt"]:
        (path := bt.folder / "opt" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    return bt.folder / "opt"


@pytest.mark.parametrize(
    ("forge", "pattern", "place"),
    [("gitlab", "buildtrend.yml", "ci"), ("github", "*/*", ".github/actions/buildtrend")],
)
def test_it_writes_every_file_that_the_printed_lines_name(bt, checkout, forge, pattern, place):
    printed = bt.run("init", forge, checkout).stdout
    source = ROOT / "templates" / forge
    wanted = {name: ROOT / path for name, path in COMMON.items()}
    wanted |= {f"{place}/{path.relative_to(source)}": path for path in source.glob(pattern)}
    assert files(checkout).items() >= {n: path.read_bytes() for n, path in wanted.items()}.items()
    assert not list(checkout.rglob("init.txt"))

    lines = (source / "init.txt").read_text()
    assert printed.startswith(lines) and "ci/BuildTrend.cmake" in lines
    assert yaml.compose(textwrap.dedent(re.search(r"(?m)^  .*\n(  .*\n|\n)*", lines)[0]))
    for name in re.findall(r"\bci/[\w.]*\w|\.github/actions/[\w/]+", lines):
        assert (checkout / name).exists() or name == "ci/buildtrend.tar.gz"


def test_the_printed_command_adds_files_that_git_ignores(bt):
    (bt.folder / ".gitignore").write_text("*.cmake\n")
    (command,) = re.findall(r"git add -f .*", bt.run("init", "gitlab").stdout)
    script = f"git init -q && {command} && git ls-files"
    added = subprocess.check_output(script, shell=True, cwd=bt.folder, env=bt.env, text=True)
    assert set(added.split()) >= {*COMMON, "ci/buildtrend.yml"}


def test_it_overwrites_nothing_and_says_what_differs(bt):
    bt.run("init", "gitlab")
    (bt.folder / "ci/buildtrend.yml").write_text("mine")
    (bt.folder / "ci/BuildTrend.cmake").unlink()
    (bt.folder / "ci/BuildTrend.cmake").symlink_to(bt.folder / "elsewhere")
    before = files(bt.folder)
    said = bt.run("init", "gitlab").stderr
    assert files(bt.folder) == before and "wrote" not in said
    assert "left ci/buildtrend.yml alone: it differs" in said
    assert "left ci/buildtrend.sh alone: it is the same" in said
    assert "left ci/BuildTrend.cmake alone: it is not a file" in said


def test_a_tarball_is_copied_unless_it_is_damaged_or_another(bt, checkout, unpacked):
    for name, folder in ("a:good.tar.gz", unpacked), ("other.tar.gz", unpacked / "share"):
        with tarfile.open(bt.folder / name, "w:gz") as archive:
            archive.add(folder, "top")
    good = (bt.folder / "a:good.tar.gz").read_bytes()
    (bt.folder / "cut.tar.gz").write_bytes(good[:-20])
    for bad in "other.tar.gz", "cut.tar.gz", "missing.tar.gz", "opt/bin":
        assert bad in bt.run("init", "github", checkout, tarball=bad, status=1).stderr
    assert list(checkout.iterdir()) == []
    assert "--tarball" not in bt.run("init", "github", checkout, tarball="a:good.tar.gz").stdout
    assert files(checkout)["ci/buildtrend.tar.gz"] == good


def test_an_unpacked_program_prints_the_command_that_packs_it(bt, checkout, unpacked):
    bt.binary = shutil.copy(BINARY, unpacked / "bin/buildtrend")
    command = bt.run("init", "gitlab", checkout).stdout.splitlines()[-1]
    assert command == f"  buildtrend init gitlab --tarball {unpacked} '{checkout}'"

    bt.binary = BINARY
    (unpacked / "bin/buildtrend").write_text("bin/buildtrend")
    bt.run("init", "gitlab", checkout, tarball=unpacked)
    (out := bt.folder / "out").mkdir()
    tarball = checkout / "ci/buildtrend.tar.gz"
    subprocess.run(["tar", "-xf", tarball, "--strip-components=1"], cwd=out, check=True)
    assert files(out) == {name: name.encode() for name in OWN}


def test_a_folder_that_is_not_there_is_refused(bt):
    assert "'typo' is not a folder" in bt.run("init", "gitlab", "typo", status=1).stderr
    assert "gitlab, github" in bt.run("init", status=2).stderr


@pytest.mark.once
@pytest.mark.parametrize("place", ["on-path", "my checkout/.buildtrend/bin", "temp/buildtrend/bin"])
def test_the_copied_module_finds_the_launcher(bt, checkout, place):
    bt.run("init", "gitlab", checkout)
    (checkout / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)"
    )
    for folder in place, "bin":  # the second is where an installed module would look
        (bt.folder / folder).mkdir(parents=True)
        (bt.folder / folder / "buildtrend-launch").symlink_to(BINARY.with_name("buildtrend-launch"))
    env = {"PATH": f"{bt.folder}/on-path:{bt.env['PATH']}", "RUNNER_TEMP": f"{bt.folder}/temp"}
    module = f"-DCMAKE_PROJECT_INCLUDE={checkout}/ci/BuildTrend.cmake"
    subprocess.run(["cmake", "-B", "build", module], cwd=checkout, env=env, check=True)
    cache = (checkout / "build/CMakeCache.txt").read_text()
    assert f"BUILDTREND_LAUNCHER:FILEPATH={bt.folder / place}/buildtrend-launch\n" in cache
