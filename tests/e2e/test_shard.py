"""`shard`: even parts, in which real CTest runs every test once."""

import collections
import itertools
import json
import os
import random
import re
import subprocess

import ctest_xml
import pytest
from ctest_xml import START, measurement
from harness import clean_environment

CTEST4 = os.environ.get("BUILDTREND_CTEST4")
needs_ctest = pytest.mark.skipif(not CTEST4, reason="needs BUILDTREND_CTEST4")


def run_of(day, tests, name="gcc"):
    """A Test.xml. `tests` has the seconds of each test, or its whole element."""
    elements = [it if isinstance(it, str) else ctest_xml.test(n, it) for n, it in tests.items()]
    stamp = f"202601{day:02}-0300-Nightly"
    return ctest_xml.test_xml(*elements, start=START + day * 86400, stamp=stamp, name=name)


def parts_of(rows):
    parts = collections.defaultdict(set)
    for row in rows:
        parts[row["part"]].add(row["name"])
    return sorted(parts.values(), key=sorted)


def times_of(rows):
    return {row["name"]: row["seconds"] for row in rows}


def listing(bt, **tests):
    """What `ctest --show-only=json-v1` prints for tests with these properties."""
    listed = [
        {"name": name, "properties": [{"name": k, "value": v} for k, v in properties.items()]}
        for name, properties in tests.items()
    ]
    (bt.folder / "tests.json").write_text(json.dumps({"kind": "ctestInfo", "tests": listed}))
    return "tests.json"


@pytest.mark.both_engines
def test_a_time_is_the_median_of_recent_passes(bt):
    def tests(day):
        return {
            "spiked": 90 if day == 4 else 10,
            "hung": ctest_xml.test("hung", 1500, status="failed") if day > 1 else 7,
            "broken": ctest_xml.test("broken", 3, status="failed"),
            "skipped": ctest_xml.test("skipped", 0, status="notrun"),
        } | ({"removed": 50} if day < 3 else {})

    ctest_xml.store(bt, *(run_of(day, tests(day)) for day in range(1, 5)))
    rows = bt.view("shard", parts=2)
    assert times_of(rows) == {"spiked": 10, "hung": 7, "broken": 3, "skipped": None}
    assert {"hung", "broken"} <= parts_of(rows)[0]


def test_parts_are_even_whatever_the_order(bt):
    chance = random.Random(1)
    few = dict(a=3, b=3, c=2, d=2, e=2)
    many = {f"t{i}": round(chance.lognormvariate(0, 1), 3) for i in range(200)}
    backwards = dict(reversed(many.items()))
    ctest_xml.store(bt, run_of(1, few, "few"), run_of(1, many, "many"), run_of(1, backwards, "b"))
    assert parts_of(bt.view("shard", parts=2, name="few")) == [{"a", "b"}, {"c", "d", "e"}]
    rows = bt.view("shard", parts=7, name="many")
    assert rows == bt.view("shard", parts=7, name="b")
    assert sorted(row["name"] for row in rows) == sorted(many)
    assert max(sum(map(many.get, part)) for part in parts_of(rows)) < sum(many.values()) / 7 * 1.01


def test_a_test_costs_its_processors(bt):
    wide = ctest_xml.test("wide", 10, body=measurement("Processors", 3))
    ctest_xml.store(bt, run_of(1, dict(wide=wide, a=10, b=10, c=10)))
    assert parts_of(bt.view("shard", parts=2)) == [{"a", "b", "c"}, {"wide"}]
    assert [len(part) for part in parts_of(bt.view("shard", parts=2, jobs=1))] == [2, 2]


def test_builds_that_are_shards_add_up(bt):
    shards = [{"a": 1}, {"b": 2}, {"c": 3}, {"d": 4}]
    ctest_xml.store(
        bt,
        *(run_of(day + 1, tests, "one") for day, tests in enumerate(shards)),
        *(run_of(1, tests, f"test {i + 1}/4") for i, tests in enumerate(shards)),
        *(run_of(1, tests, f"unit ({i})") for i, tests in enumerate(shards)),
        run_of(1, {"a": 5, "b": 5}, "gcc 12"),
        run_of(2, {"a": 9, "b": 9}, "gcc 13"),
    )
    for name in "one", "test", "test 2/4", "unit (3)":
        assert times_of(bt.view("shard", parts=2, name=name)) == dict(a=1, b=2, c=3, d=4), name
    assert times_of(bt.view("shard", parts=2, name="gcc 12")) == dict(a=5, b=5)


def test_other_branches_count_only_when_asked_for(bt):
    ctest_xml.store(bt, run_of(1, {"a": 1}), branch="main")
    ctest_xml.store(bt, run_of(2, {"new": 2}), branch="topic")
    assert times_of(bt.view("shard", parts=2)) == {"a": 1}
    assert times_of(bt.view("shard", parts=2, branch="topic")) == {"a": 1, "new": 2}
    assert times_of(bt.view("shard", parts=2, branch="unbuilt")) == {"a": 1}


def test_a_fixture_is_set_up_twice_only_where_that_pays(bt):
    user = {"FIXTURES_REQUIRED": ["db"], "DEPENDS": ["setup"]}
    setup = {"FIXTURES_SETUP": ["db"]}
    ctest_xml.store(
        bt,
        run_of(1, dict(setup=20, a=5, b=5, c=15, d=15), "costly"),
        run_of(1, dict(setup=1, a=50, b=50, c=1, d=1), "cheap"),
    )
    tests = listing(bt, setup=setup, a=user, b=user, c={}, d={})
    costly = parts_of(bt.view("shard", parts=2, name="costly", tests=tests))
    assert costly == [{"setup", "a", "b"}, {"c", "d"}]
    assert "b" not in parts_of(bt.view("shard", parts=2, name="cheap", tests=tests))[0]
    tests = listing(bt, setup=setup | {"DEPENDS": ["c"]}, a=user, b=user, c={}, d={})
    assert parts_of(bt.view("shard", parts=2, name="cheap", tests=tests))[1] == {"d"}


def test_a_server_and_a_history_give_the_same_parts(bt, server):
    ctest_xml.store(bt, run_of(1, dict(a=4, b=3, c=1)))
    rows = bt.view("shard", parts=2)
    assert server.get("/api/shard", parts=2).json() == rows
    server.get("/api/shard", parts=2, tests="tests.json", status=400)
    tests = listing(bt, a={}, b={}, new={})
    listed = bt.view("shard", parts=2, tests=tests)
    assert times_of(listed) == dict(a=4, b=3, new=None)
    assert bt.view("shard", parts=2, tests=tests, db=server.url) == listed
    first = bt.view("shard", parts=2, tests=tests, history="history.jsonl")
    assert sorted(map(len, parts_of(first))) == [1, 2]
    bt.run("pack", "part-000.xml", out="run.pack", commit="a" * 40, branch="main")
    bt.run("pages", "run.pack", history="history.jsonl", out="site")
    assert bt.view("shard", parts=2, history="history.jsonl") == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tests": []}', "tests.json lists no tests"),
        ("Test #1: a", "tests.json:1:"),
        ('{"tests": [{}]}', "a test has no name"),
        ('{"tests": [{"name": "a", "properties": [{"name": "DEPENDS"}]}]}', "DEPENDS has a value"),
        ('{"tests": [{"name": "a\\nb"}]}', "has a line break in its name"),
    ],
)
def test_a_wrong_list_is_refused(bt, text, message):
    (bt.folder / "tests.json").write_text(text)
    done = bt.run("shard", parts=2, tests="tests.json", history="none", out="parts", status=1)
    assert message in done.stderr
    assert not (bt.folder / "parts").exists()


@needs_ctest
def test_ctest_runs_every_test_once(bt):
    def ctest(*words):
        options = {"cwd": bt.folder, "env": clean_environment(), "text": True}
        return subprocess.check_output([CTEST4, *words], **options)

    def define(names):
        text = "".join(f"add_test([[{name}]] true)\n" for name in names)
        for name, properties in {
            "setup": "FIXTURES_SETUP db",
            "cleanup": "FIXTURES_CLEANUP db",
            "a": "FIXTURES_REQUIRED db PROCESSORS 2",
            "b": "FIXTURES_REQUIRED db",
            "second": "DEPENDS first",
        }.items():
            text += f"set_tests_properties({name} PROPERTIES {properties})\n"
        (bt.folder / "CTestTestfile.cmake").write_text(text)

    def started(*words):
        return re.findall(r"Start +\d+: (.*)", ctest(*words))

    def check(runs):
        assert sorted(set(itertools.chain(*runs))) == sorted(names)
        counts = collections.Counter(itertools.chain(*runs))
        assert {name for name in names if counts[name] > 1} <= {"setup", "cleanup"}
        assert all({"setup", "cleanup"} <= set(run) for run in runs if {"a", "b"} & set(run))

    names = ["setup", "cleanup", "a", "b", "first", "second", "x y", '#q,"=', "a.*"]
    define(names)
    (bt.folder / "DartConfiguration.tcl").write_text(
        f"BuildDirectory: {bt.folder}\nSite: s\nBuildName: n\n"
    )
    ctest("-T", "Test")
    bt.run("import", *bt.folder.glob("Testing/*/Test.xml"))
    names.append("never seen")
    define(names)
    (bt.folder / "tests.json").write_text(ctest("--show-only=json-v1"))

    for parts in 3, 12:
        bt.run("shard", parts=parts, tests="tests.json", out="p")
        runs = [started("--tests-from-file", f"p/{i + 1}.txt") for i in range(parts)]
        check(runs)
        assert any({"first", "second"} <= set(run) for run in runs)
    for parts in 3, 1:
        assert f"p/not-{parts}.txt" in bt.run("shard", parts=parts, out="p").stderr
        assert not (bt.folder / f"p/{parts}.txt").exists()
        runs = [started("--tests-from-file", f"p/{i}.txt") for i in range(1, parts)]
        check([*runs, started("--exclude-from-file", f"p/not-{parts}.txt")])
