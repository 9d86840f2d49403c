"""What makes a test the same test in the next build."""

import base64
import itertools
import os
import random
import shutil
import subprocess
from pathlib import Path

import ctest_xml as x
import pytest
from harness import CASES


def report(*tests):
    """Each test is its suite, its name and its time."""
    suites = (
        x.element("testsuite", x.element("testcase", classname=name, name=name, time=time), name=at)
        for at, name, time in tests
    )
    return x.element("testsuites", "".join(suites))


def ctest_report(*tests, day=1):
    tests = (x.test(name, time, path=at) for at, name, time in tests)
    return x.test_xml(*tests, stamp=f"202601{day:02}-0300-Nightly")


@pytest.fixture(params=["junit", "ctest"])
def store(bt, request):
    def store_day(day, *tests):
        document = report(*tests) if request.param == "junit" else ctest_report(*tests, day=day)
        x.store(bt, document, commit=f"{day:x}" * 40, start=f"2026-01-{day:02}")

    return store_day


def import_days(bt, case):
    for day in range(1, 13):
        folder = CASES / case / "in" / f"{day:02}"
        bt.run("import", folder, commit=f"{day:x}" * 40, start=f"2026-01-{day:02}")


def trend(bt, key):
    return [row["value"] for row in bt.view("trend", step="test", key=key)]


def keys(bt):
    return [(row["name"], row["key"]) for row in bt.view("tests")]


def test_the_order_of_two_suites_changes_nothing(bt):
    import_days(bt, "junit-same-name-other-suite")
    assert bt.view("changes", step="test") == []
    assert trend(bt, "Cg.Converges (solver_float)") == pytest.approx([10] * 12, rel=0.05)
    assert trend(bt, "Cg.Converges (solver_double)") == pytest.approx([41] * 12, rel=0.05)


def test_an_address_in_a_name(bt):
    import_days(bt, "test-name-varies")
    [change] = bt.view("changes")
    assert "Alloc.Large" in change["explanation"] and "is new" not in change["explanation"]
    name = bt.view("tests")[0]["name"]
    assert name.endswith("= 0x55d0176bdd00")
    assert len(trend(bt, name)) == 12


def test_the_slower_of_two_with_one_name_is_named(bt, store):
    for day in range(1, 13):
        tests = [("./a", "t", 30 if day > 7 else 10), ("./b", "t", 41), ("./b", "u", 5)]
        store(day, *(tests if day % 2 else reversed(tests)))
    assert [row["key"] for row in bt.view("changes", step="test")] == ["t (./a)"]
    assert keys(bt) == [("u", "u"), ("t", "t (./b)"), ("t", "t (./a)")]


@pytest.mark.parametrize("days", list(itertools.permutations([1, 2, 3]))[::2])
@pytest.mark.both_engines
def test_history_stays_when_a_namesake_comes_and_goes(bt, store, days):
    builds = {1: [("a", "t", 1)], 2: [("b", "t", 20), ("a", "t", 2)], 3: [("b", "t", 30)]}
    for day in days:
        store(day, *builds[day])
    assert (trend(bt, "t (a)"), trend(bt, "t (b)")) == ([1, 2], [20, 30])
    assert "has no test 't'" in bt.run("trend", step="test", key="t", status=1).stderr


def test_a_test_that_moves_or_repeats_stays_one(bt, store):
    store(1, ("a", "t", 1))
    store(2, ("b", "t", 9), ("b", "t", 2))
    assert trend(bt, "t") == [1, 2]


@pytest.mark.both_engines
def test_namesakes_in_two_parts_of_a_build(bt):
    for test in ("./a", "t", 1), ("./b", "t", 2):
        x.store(bt, ctest_report(test))
    assert keys(bt) == [("t", "t (./a)"), ("t", "t (./b)")]


def test_namesakes_in_the_reports_of_two_folders(bt):
    imports = [("1/x", "1/y"), ("2",), ("3/y/r.xml", "3/x/r.xml"), ("4",)]
    for day, paths in enumerate(imports, 1):
        for folder, time in [("x", day), ("y", 10 * day)][day == 4 :]:
            (bt.folder / str(day) / folder).mkdir(parents=True)
            (bt.folder / str(day) / folder / "r.xml").write_text(report(("s", "t", time)))
        bt.run("import", *paths, commit=str(day) * 40, start=f"2026-01-0{day}")
    assert (trend(bt, "t (x/s)"), trend(bt, "t (y/s)")) == ([1, 2, 3], [10, 20, 30, 40])


def test_namesakes_with_a_time_in_their_name(bt, store):
    for day in 1, 2:
        names = [f"t 2026-01-0{day}T03:00:0{second}" for second in (1, 2)]
        store(day, ("a", names[0], day), ("b", names[1], 10 * day))
    assert keys(bt) == [(names[0], "t * (a)"), (names[1], "t * (b)")]
    assert trend(bt, "t * (b)") == [10, 20]


def test_fixed_parameters_that_look_like_addresses(bt, store):
    low, high = "map/0x7f0000001000", "map/0x7f0000002000"
    store(1, ("a", low, 1), ("a", high, 10))
    store(2, ("a", high, 20))
    assert (trend(bt, low), trend(bt, high)) == ([1], [10, 20])


def test_an_export_keeps_the_suites(bt):
    x.store(bt, report(("a", "t", 1), ("b", "t", 2)))
    before = keys(bt)
    bt.run("export", format="ctest", out="exported")
    bt.run("import", "exported", project="again")
    assert [(row["name"], row["key"]) for row in bt.view("tests", project="again")] == before


@pytest.mark.parametrize("ctest", ["ctest", os.environ.get("BUILDTREND_CTEST4")], ids=range(2))
def test_two_folders_of_real_ctest(bt, ctest):
    if not ctest:
        pytest.skip("BUILDTREND_CTEST4 names no CTest 4.3 or newer")
    programs = Path(shutil.which(ctest)).parent
    top = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\ninclude(CTest)\n"
    for folder, command in ("a", "true"), ("b", "false"):
        top += f"add_subdirectory({folder})\n"
        (bt.folder / folder).mkdir()
        (bt.folder / folder / "CMakeLists.txt").write_text(f"add_test(NAME t COMMAND {command})")
    (bt.folder / "CMakeLists.txt").write_text(top)
    subprocess.run([programs / "cmake", "-B", "tree"], cwd=bt.folder, check=True)
    tree = bt.folder / "tree"
    subprocess.run([programs / "ctest", "-T", "Test", "--output-junit", "junit.xml"], cwd=tree)
    bt.run("import", tree)
    assert [(row["key"], row["status"]) for row in bt.view("tests")] == [
        ("t (./a)", "passed"),
        ("t (./b)", "failed"),
    ]


@pytest.mark.both_engines
def test_a_report_that_is_stored_in_batches(bt):
    output = base64.b64encode(random.Random(1).randbytes(1 << 20)).decode()
    names = ["t", *(f"u{number}" for number in range(25)), "t"]
    suites = "".join(
        f'<testsuite name="s{number}"><testcase classname="{name}" name="{name}" time="{number}">'
        f"<system-out>{number}{output}</system-out></testcase></testsuite>"
        for number, name in enumerate(names)
    )
    x.store(bt, f"<testsuites>{suites}</testsuites>")
    assert [(row["key"], row["seconds"]) for row in bt.view("tests")] == [
        (key, number) for number, key in enumerate(["t (s0)", *names[1:-1], "t (s26)"])
    ]
    assert bt.view("tests", match="s26", columns="output") == [{"output": f"26{output}"}]
    assert bt.view("builds")[0]["tests"] == 27
