"""Which run a part or a command is of: CTest's stamps, and folders that are used again."""

import itertools
import shutil
import subprocess

import ctest_xml as x
import pytest
from ctest_xml import START
from harness import BINARY, CASES, Buildtrend

HOUR = 3600
LAUNCHER = BINARY.with_name("buildtrend-launch")


def totals(bt):
    return [(row["seconds"], row["tests"]) for row in bt.view("builds", sort="start")]


@pytest.mark.both_engines
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("case", "want"),
    [
        ("ctest-nightly-run-twice", [(400, 2), (400, 2)]),
        ("ctest-submit-each-step", [(360, 1)]),
        ("ctest-queue-wait", [(400, 2)]),
    ],
)
def test_ctests_runs(bt, case, want, backwards):
    for path in sorted((CASES / case / "in").iterdir(), reverse=backwards):
        bt.run("import", path)
    assert totals(bt) == want


def test_a_late_part_finds_its_own_run(bt):
    runs = [
        (x.build_xml(start=start), x.test_xml(x.test("t"), start=start + 60, seconds=seconds))
        for start, seconds in ((START, 10), (START + 5 * HOUR, 20))
    ]
    for number, tests in enumerate(itertools.permutations(run[1] for run in runs)):
        own = Buildtrend(bt.folder, bt.folder / f"{number}.db")
        x.store(own, runs[0][0], runs[1][0], *tests)
        assert totals(own) == [(70, 1), (80, 1)]


def test_parts_side_by_side_do_not_add_up(bt):
    shards = [x.test_xml(x.test(name), start=START + HOUR, Append="true") for name in "ab"]
    x.store(bt, x.build_xml(), *shards)
    assert totals(bt) == [(90, 2)]


def make(bt, *words, status=0):
    done = subprocess.run(
        ["make", f"CC={LAUNCHER} cc", f"AR={LAUNCHER} ar", *words],
        cwd=bt.folder,
        env={**bt.env, "BUILDTREND_LOG": str(bt.folder / "log")},
        capture_output=True,
    )
    assert done.returncode == status, done.stderr


def copy_case(bt, name):
    shutil.copytree(CASES / name / "in", bt.folder, dirs_exist_ok=True)


def keys(bt, **params):
    return sorted(row["key"] for row in bt.view("commands", **params))


def test_one_call_of_make_may_write_a_file_twice(bt):
    copy_case(bt, "launcher-same-output")
    for _ in range(2):
        make(bt)
        bt.run("import", "log")
        assert keys(bt) == ["kernel.o", "kernel.o#2", "libdouble.a", "libsingle.a"]


def test_a_failed_probe_fails_no_build(bt):
    copy_case(bt, "launcher-failed-probe")
    make(bt)
    bt.run("import", "log")
    assert [row["status"] for row in bt.view("builds")] == ["passed"]
    assert len(bt.view("trend", step="build")) == 1


@pytest.mark.parametrize(
    ("recipe", "words", "status", "want"),
    [
        ("-$(CC) -c absent.c", [], 0, "passed"),
        ("$(CC) -c absent.c || true", [], 0, "passed"),
        ("$(CC) -c absent.c", [], 2, "failed"),
        ("$(CC) -c absent.c", ["-k"], 2, "failed"),
    ],
)
def test_a_failure_counts_unless_make_expected_it(bt, recipe, words, status, want):
    (bt.folder / "a.c").write_text("int a;\n")
    (bt.folder / "Makefile").write_text(f"all: first a.o\nfirst:\n\t{recipe}\n")
    make(bt, *words, status=status)
    bt.run("import", "log")
    assert bt.view("builds")[0]["status"] == want


MAKEFILE = """
all: version.o $(patsubst %.c,%.o,$(wildcard [a-c].c))
install: all
\t$(AR) rc libx.a a.o
"""


@pytest.fixture
def sources(bt):
    for name in ("a", "b", "version"):
        (bt.folder / f"{name}.c").write_text(f"int {name};\n")
    (bt.folder / "Makefile").write_text(MAKEFILE)


@pytest.mark.parametrize("imported_between", [False, True])
def test_make_and_make_install_are_one_build(bt, sources, imported_between):
    (bt.folder / "Makefile").write_text(MAKEFILE + "version.o: always\nalways:\n")
    make(bt)
    if imported_between:
        bt.run("import", "log", commit="1" * 40)
    make(bt, "install")
    bt.run("import", "log", commit="1" * 40)
    assert len(bt.view("builds")) == 1
    assert keys(bt) == ["a.o", "b.o", "libx.a", "version.o", "version.o#2"]


def ninja(bt):
    names = [path.stem for path in bt.folder.glob("*.c")]
    (bt.folder / "build.ninja").write_text(
        "builddir = log\nrule cc\n command = cc -c $in\n"
        + "".join(f"build {name}.o: cc {name}.c\n" for name in names)
    )
    subprocess.run(["ninja"], cwd=bt.folder, check=True, capture_output=True)


@pytest.mark.both_engines
@pytest.mark.parametrize(("build", "remote"), [(make, False), (ninja, False), (make, True)])
def test_a_reused_folder_has_only_what_is_new(bt, server, sources, build, remote):
    said = []
    for commit in "123":
        if commit == "3":
            (bt.folder / "c.c").write_text("int c;\n")
        build(bt)
        for _ in range(2):
            db = server.url if remote else bt.db
            said.append(bt.run("import", "log", commit=commit * 40, db=db).stderr)
    rows = bt.view("builds", sort="commit")
    assert [keys(bt, build=row["id"]) for row in rows] == [["a.o", "b.o", "version.o"], [], ["c.o"]]
    assert "nothing has run since build 1, so this one has no commands" in said[2]
    assert rows[1]["seconds"] is None
