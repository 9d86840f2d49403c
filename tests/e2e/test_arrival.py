"""The same records give the same store in any order, however often they come. All are synthetic."""

import itertools
import json
import random

import ctest_xml as x
import pytest
from ctest_xml import START
from harness import Buildtrend
from test_join import junit, launch, launched, ninja_log, trace, write
from timings_data import record, write_lines

TESTS = ["t0", "t1", "t2", "t3"]
VIEWS = {"commands": "key", "targets": "name", "tests": "name", "headers": "key", "sections": "key"}


def contents(bt):
    (build,) = bt.view("builds")
    del build["stamp"]  # of loose files, it depends on which states of the folder came
    return build, {view: bt.view(view, sort=key) for view, key in VIEWS.items()}


def ctest_parts(objects):
    compiles = [x.command(name, 1800, at=at * 1000 + 50) for at, name in objects]
    links = [x.command("libx.a", 900, kind="Link", at=at) for at in (30_000, 31_000)]
    configure = x.text("StartConfigureTime", START - 5) + x.text("EndConfigureTime", START)
    return {
        "Configure.xml": x.site(x.element("Configure", configure)),
        "Build.xml": x.build_xml(x.target("x", *compiles, *links, kind="STATIC_LIBRARY", tags="l")),
        "Test.xml": x.test_xml(*(x.test(name, 2, output=name) for name in TESTS[:2])),
        "More.xml": x.test_xml(x.test(TESTS[2], 3), start=START + 3600, Append="true"),
    }


def timings_records(_):
    running = {"ts": START - 5, "incomplete": True, "exit_code": None}
    return {
        "early.json": json.dumps(record(seconds=10, **running)),
        "late.json": json.dumps(record(seconds=50, **running)),
        "whole.json": json.dumps(record(ts=START - 5, seconds=100)),
    }


def write_folder(bt, objects, measured, size):
    """The folder as it is once `size` objects are built. Each size has all that a smaller has."""
    built = objects[:size]
    steps = [(name, at, at + 2) for at, name in built]
    for at, name in built:
        if name in measured:
            launch(bt, name, at + 0.1, 1.5, rss=1000 + at)
        write(bt, name.replace(".o", ".json"), trace(at), at=at)
    if size == len(objects):
        steps += [("gen.h", 28, 29), ("libx.a", 30, 32)]
        launch(bt, "libx.a", 30.1, 0.7, tool="ar", rss=2)
        launch(bt, "libx.a", 31.1, 0.7, tool="ranlib", rss=1)
    ninja_log(bt, *steps)
    for name in TESTS[: size - 2]:
        write(bt, f"{name}.xml", junit(name), at=70)


@pytest.mark.both_engines
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("host", [ctest_parts, timings_records, None])
def test_any_order_and_any_repeats_give_the_same_build(bt, host, seed):
    rng = random.Random(seed)
    objects = [(at, f"CMakeFiles/x.dir/{at}.c.o") for at in range(0, 18, 3)]
    measured = {name for _, name in rng.sample(objects, 4)}
    parts = host(objects) if host else {}
    for name, text in parts.items():
        (bt.folder / name).write_text(text)
    calls = [[name] for name in parts]
    # What is built after a dashboard that only configured is a build of its own.
    hosts = [name for name in parts if name != "Configure.xml"]
    for size in (*rng.sample(range(1, 6), 2), 6):
        state = Buildtrend(bt.folder / str(size))
        write_folder(state, objects, measured, size)
        calls.append([f"{size}/build", *rng.sample(hosts, min(len(hosts), 1))])

    at_once = Buildtrend(bt.folder, bt.folder / "at-once.db")
    at_once.run("import", "6/build", *list(parts)[-1 if host is timings_records else 0 :])
    calls += rng.sample(calls, 2)
    rng.shuffle(calls)
    for call in calls:
        bt.run("import", *call)

    build, rows = contents(at_once)
    found, found_rows = contents(bt)
    assert found == build, calls
    for view in VIEWS:
        for row, wanted in zip(found_rows[view], rows[view], strict=True):
            assert row == wanted, calls
    assert (build["commands"], build["tests"]) == (9, 4)
    assert sum(row["peak_rss"] is not None for row in rows["commands"]) == 4 + 2
    assert [row["count"] for row in rows["headers"]] == [6]


def test_files_and_output_stay_with_their_steps(bt):
    ninja_log(bt, ("gen.h", 0, 1), ("b.o", 1, 3))
    write(bt, "junit.xml", junit("other", "u"), at=70)
    write(bt, "Notes.xml", x.site(x.element("Notes")))
    bt.run("import", "build")
    commands = [x.command(f"{name}.o", at=1000, stderr=f"from {name}") for name in "ab"]
    x.store(bt, x.build_xml(x.target("x", *commands)), x.test_xml(x.test("u", output="said")))
    assert sorted(
        bt.sql("""SELECT s.key, f.size FROM files f, commands c, steps s
                  WHERE c.position = f.owner_position AND s.id = c.step_id AND s.kind = 3""")
    ) == [("a.o", 6), ("b.o", 6)]
    assert bt.sql("SELECT count(output_blob), count(*) FROM tests") == [(1, 2)]


def in_each_order(bt, *calls, **flags):
    """A store for each order of the calls, all of which must be the same, stamp and all."""
    found = []
    for number, order in enumerate(itertools.permutations(calls)):
        store = Buildtrend(bt.folder, bt.folder / f"{number}.db")
        for call in (*order, order[0]):
            store.run("import", *call, **flags)
        found.append([store.view("builds"), *(store.view(v, sort=k) for v, k in VIEWS.items())])
        assert found[-1] == found[0], order
    return store


@pytest.mark.parametrize("flags", [{}, {"commit": "a" * 40}])
def test_a_log_and_its_whole_folder_are_one_build(bt, flags):
    ninja_log(bt, ("a.o", 0, 2), ("b.o", 1, 3))
    launch(bt, "a.o", 0.1, 1.5, rss=7)
    launch(bt, "b.o", 1.1, 1.5, rss=8)
    store = in_each_order(bt, ["build/.ninja_log"], ["build"], **flags)
    assert len(store.view("builds")) == 1
    assert [row["peak_rss"] for row in store.view("commands", sort="key")] == [7, 8]


def test_a_record_and_a_log_of_its_job_are_one_build(bt):
    launch(bt, "a.o", 1, rss=7, result=1)
    write_lines(bt.folder / "timings.json", record(ts=START, seconds=100))
    calls = ["build"], ["timings.json"], ["timings.json", "build"]
    store = in_each_order(bt, *calls, site="s", name="j", commit="a" * 40, branch="main")
    assert store.view("builds", columns="status,seconds,commands") == [
        {"status": "passed", "seconds": 100, "commands": 1}
    ]


@pytest.mark.both_engines
@pytest.mark.parametrize("paths", itertools.permutations(["build", "timings.json"]))
@pytest.mark.parametrize(("at", "builds"), [(-50, 2), (50, 1), (150, 2)])
def test_a_log_joins_only_the_job_that_was_running(bt, paths, at, builds):
    launch(bt, "a.o", at)
    write_lines(bt.folder / "timings.json", record(ts=START, seconds=100))
    for path in paths:
        bt.run("import", path, site="s", name="j", commit="a" * 40)
    assert len(bt.view("builds")) == builds


def test_builds_that_ran_side_by_side_stay_two(bt):
    for seconds in (1.5, 1.6):
        launch(bt, "a.o", 0.1, seconds)
        bt.run("import", "build")
    assert len(bt.view("builds")) == 2


def test_the_better_of_two_lesser_sources_gives_a_figure(bt):
    write(bt, "Build.xml", x.build_xml(x.target("x", x.command("a.o", 1800, size=None))))
    write(bt, "a.json", launched("a.o", 0.1, rss=7))
    write(bt, "stats.csv", "FileName,FileSize,elapsed_real_time_sec\na.o,200,1.5\n")
    ninja_log(bt, ("a.o", 0, 2))
    write(bt, "a.o", "x" * 300, at=1)
    calls = [["a.json", ".ninja_log"], ["stats.csv"]]
    store = in_each_order(bt, *([f"build/{n}" for n in ("Build.xml", *call)] for call in calls))
    assert [(row["size"], row["peak_rss"]) for row in store.view("commands")] == [(200, 7)]


def test_traces_that_partly_overlap_lose_no_header_and_count_none_twice(bt):
    ninja_log(bt, *((f"{name}.o", at, at + 2) for at, name in enumerate("abc")))
    for at, name in enumerate("abc"):
        write(bt, f"{name}.json", trace(at, f"/usr/include/{name}.h"))
    calls = [["build/.ninja_log", "build/b.json", f"build/{name}.json"] for name in "ac"]
    assert [row["count"] for row in in_each_order(bt, *calls).view("headers")] == [1, 1, 1]
