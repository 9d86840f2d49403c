"""export --format trace: Chrome trace events that Perfetto can lay out."""

import json
from itertools import pairwise

import ctest_xml as x
import pytest
from harness import CASES
from timings_data import record

SECOND = 1_000_000


def export(bt, **choice):
    """The spans by name, and all events. No two spans on one thread may overlap."""
    bt.run("export", format="trace", out="trace.json", **choice)
    events = json.loads((bt.folder / "trace.json").read_bytes())["traceEvents"]
    spans = sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["tid"], e["ts"]))
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(spans) if a["tid"] == b["tid"])
    named = {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
    assert named == {(e["pid"], e["tid"]) for e in spans}
    assert all(e["ts"] >= 0 for e in spans)
    return {e["name"]: e for e in spans}, events


def times(span):
    return span["ts"] / SECOND, span["dur"] / SECOND


def test_commands_take_the_first_free_lane(bt):
    bt.run("import", CASES / "ninja-critical-path" / "in.ninja_log")
    spans, _ = export(bt)
    assert sum(span["dur"] for span in spans.values()) == 11 * SECOND
    assert sum(times(spans["app"])) == 7
    assert len({span["tid"] for span in spans.values()}) == 2


@pytest.mark.both_engines
def test_commands_tests_and_the_hosts_counters(bt):
    host = x.measurement("BeforeHostMemoryUsed", 2048) + x.measurement("AfterCPULoadAverage", 1.5)
    odd = 'a "b" é.o'
    x.store(
        bt,
        x.build_xml(
            x.target("app", x.command(odd, 3000, at=500, body=host, source="/ci/src/a.c")),
            loose=x.command(None, 4000, kind="CmakeBuild"),
        ),
        x.test_xml(x.test("io", 2), x.test("bad", status="failed"), x.test("off", status="notrun")),
    )
    spans, events = export(bt)
    assert set(spans) == {odd, "cmake_build", "io", "bad"}
    assert times(spans[odd]) == (0.5, 3) and spans[odd]["args"]["target"] == "app"
    assert spans[odd]["pid"] != spans["cmake_build"]["pid"]
    assert (times(spans["io"]), times(spans["bad"])) == ((3.5, 2), (5.5, 1))
    assert (spans["bad"]["args"]["status"], spans["bad"]["args"]["start"]) == (
        "failed",
        "not known",
    )
    assert [(e["name"], e["ts"] / SECOND, e["args"]) for e in events if e["ph"] == "C"] == [
        ("Memory used", 0.5, {"bytes": 2 << 20}),
        ("Load", 3.5, {"average": 1.5}),
    ]


def test_sections_with_no_start_lie_inside_their_parents(bt):
    sections = [
        {"name": name, "depth": int(bool(parent)), "parent": parent, "seconds": seconds}
        for name, parent, seconds in [
            ("Fetch", "", 10),
            ("Compile", "Build", 30),
            ("Link", "Build", 5),
            ("Build", "", 40),
        ]
    ]
    bt.run("import", "-", stdin=json.dumps(record(seconds=50, sections=sections)))
    spans, events = export(bt)
    assert {name: times(span) for name, span in spans.items()} == {
        "Fetch": (0, 10),
        "Build": (10, 40),
        "Compile": (10, 30),
        "Link": (40, 5),
    }
    assert spans["Fetch"]["tid"] == spans["Build"]["tid"] < spans["Link"]["tid"]
    assert "starts not known" in events[0]["args"]["name"]


def test_a_build_with_no_steps_and_a_folder_that_is_missing(bt):
    bt.run("import", "-", stdin=json.dumps(record(sections=[])))
    assert export(bt) == ({}, [])
    assert "no/t.json" in bt.run("export", format="trace", out="no/t.json", status=1).stderr
