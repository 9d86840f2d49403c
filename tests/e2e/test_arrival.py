"""The same records give the same store in any order, however often they come. All are synthetic."""

import json
import random

import ctest_xml as x
import pytest
from ctest_xml import START
from harness import Buildtrend
from test_join import junit, launch, ninja_log, trace, write
from timings_data import record

TESTS = ["t0", "t1", "t2", "t3"]
VIEWS = {"commands": "key", "targets": "name", "tests": "name", "headers": "key", "sections": "key"}


def contents(bt):
    (build,) = bt.view("builds")
    del build["stamp"]  # of loose files, a digest of the first that came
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
