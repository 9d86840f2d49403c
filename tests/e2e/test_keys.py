"""A step stays the same step when its key is spelled another way, and only then."""

import json
import subprocess

import pytest
from harness import clean_environment
from slow_history import sha
from test_changes_cases import store_case

SPACK = "/opt/spack/gcc-12.2.0/{}-{}/include/config.h"


def store_keys(bt, builds):
    """Each build is the seconds of its commands by their keys."""
    for number, commands in builds:
        rows = [{"key": key, "kind": "link", "seconds": value} for key, value in commands.items()]
        bt.run(
            "import", "-", stdin=json.dumps(rows), commit=sha(number), start=f"2026-01-{number:02}"
        )


def trend(bt, key):
    return [row["value"] for row in bt.view("trend", key=key)]


def store_headers(bt, number, headers):
    events = [{"ph": "X", "ts": 0, "dur": 10**8, "name": "ExecuteCompiler"}]
    for at, (path, seconds) in enumerate(headers.items()):
        span = {"ph": "X", "ts": at * 10**7, "dur": seconds * 10**6}
        events.append({**span, "name": "Source", "args": {"detail": path}})
    trace = json.dumps({"traceEvents": events})
    bt.run("import", "-", stdin=trace, commit=sha(number), start=f"2026-01-{number:02}")


@pytest.mark.both_engines
def test_a_library_is_followed_through_its_versions(bt):
    store_case(bt, "ninja-library-version")
    [link] = bt.view("commands", kind="link")
    assert (link["key"], link["target"]) == ("libcore.so.2.1.0-52", "core")
    assert "core" in bt.view("changes", step="build")[0]["explanation"]
    for key in link["key"], "libcore.so.2.1.0-41":
        assert [round(value) for value in trend(bt, key)] == [5] * 7 + [25] * 5
        [change] = bt.view("changes", key=key)
        assert (change["key"], change["commit"]) == (link["key"], sha(8))


@pytest.mark.parametrize("order", [1, -1])
def test_versions_that_are_built_together_stay_apart(bt, order):
    builds = [
        {"libz.so.1.2": 1, "libz.so.2.0": 20, "libz.so.1": 300},
        {"libz.so.1.3": 2, "libz.so.2.1": 21, "libz.so.1": 301},
        {"libz.so.1.2": 3, "libz.so.2.1": 22, "libz.so.1": 302, "libz.so.7.0": 50},
    ]
    store_keys(bt, list(enumerate(builds, 1))[::order])
    assert trend(bt, "libz.so.1.3") == [1, 2, 3]
    assert trend(bt, "libz.so.2.0") == [20, 21, 22]
    assert trend(bt, "libz.so.1") == [300, 301, 302]
    assert trend(bt, "libz.so.7.0") == [50]


@pytest.mark.both_engines
def test_headers_are_followed_through_checkouts_and_package_hashes(bt):
    for number, runner in enumerate("0102", 1):
        top, package_hash = f"/builds/{runner}/app", "abcd"[number - 1] * 32
        headers = {
            f"{top}/include/a/config.h": 1,
            f"{top}/include/b/config.h": 2,
            SPACK.format(f"zlib-1.{number}", package_hash): 3,
            SPACK.format("png-1.6" if number < 3 else "jpeg-9.1", package_hash): 4,
        }
        store_headers(bt, number, headers)
    assert [trend(bt, key) for key in headers] == [[1] * 4, [2] * 4, [3] * 4, [4] * 2]
    compared = bt.view("compare", step="header")
    assert {row["key"]: row["delta"] for row in compared} == dict.fromkeys(headers, 0)


def test_real_headers_have_one_key_in_two_checkouts_that_nothing_names(bt, tmp_path):
    for number, name in enumerate(["one", "deeper/two"], 1):
        top = tmp_path / name
        (top / "build").mkdir(parents=True)
        for header in "config.h", "build/config.h":
            (top / header).write_text("int f(void);")
        (top / "a.c").write_text('#include "config.h"\n#include "build/config.h"\n')
        command = ["clang", "-ftime-trace", "-ftime-trace-granularity=0", "-c", top / "a.c"]
        subprocess.run(command, cwd=top / "build", env=clean_environment(), check=True)
        bt.run("import", top / "build", commit=sha(number))
        keys = {row["key"] for row in bt.view("headers", step="header")}
        assert keys == {"config.h", "<build>/config.h"}
    assert len(trend(bt, top / "config.h")) == 2


@pytest.mark.parametrize("as_released", [False, True])
def test_a_folder_is_not_found_in_the_middle_of_a_name(bt, as_released):
    store_case(bt, "path-cut-mid-name")
    assert bt.sql("SELECT count(*) FROM steps WHERE source = '/src/mesh/builder.c'") == [(1,)]
    if as_released:
        bt.sql("UPDATE steps SET source = replace(source, '/build', char(2))")
    assert "`/src/mesh/builder.c`" in bt.view("changes", step="build")[0]["explanation"]
    assert "/src/mesh/builder.c" in [row["source"] for row in bt.view("commands")]


def test_a_preprocessed_copy_is_named_as_its_source(bt):
    store_case(bt, "launcher-fortran-preprocessed")
    assert "`ocean.F90`" in bt.view("changes", step="build")[0]["explanation"]
    rows = bt.view("commands", match="ocean")
    assert [(row["source"], "-pp.f90" in row["command"]) for row in rows] == [("ocean.F90", True)]


@pytest.mark.parametrize(
    ("step", "old", "new"),
    [
        ("command", "libLLVM-17.so", "libLLVM-18.so"),
        ("command", "boost_x-mt-1_83.dll", "boost_x-mt-1_84.dll"),
        ("command", "CMakeFiles/t.dir/builds/aB/0/x/a.o", "CMakeFiles/t.dir/builds/zQ/1/x/a.o"),
        ("test", "t[Thu Dec 31 10:12:48 2026]", "t[Fri Jan  1 10:12:48 2027]"),
        ("test", "t[datetime(2026, 12, 31, 10, 12)]", "t[datetime(2026, 12, 31, 11, 2)]"),
        ("test", "t 12/31/2026 10:12:48 AM", "t 1/1/2027 9:12:48 PM"),
        ("test", "t[2026-12-31] (12 ms)", "t[2027-01-01] (15 ms)"),
        ("test", "t[/builds/aB/0/data/a.txt]", "t[/builds/zQ/1/data/a.txt]"),
    ],
)
def test_a_step_keeps_its_trend_under_a_new_spelling(bt, step, old, new):
    for number, name in enumerate([old, new], 1):
        row = {"name" if step == "test" else "output": name, "seconds": number}
        rows = json.dumps({f"{step}s": [row]})
        bt.run("import", "-", stdin=rows, commit=sha(number), start=f"2026-01-{number:02}")
    assert [row["value"] for row in bt.view("trend", step=step, key=new)] == [1, 2]
