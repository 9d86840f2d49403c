"""clang's -ftime-trace files, and the headers view."""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import ctest_xml as x
import pytest
from harness import CASES, Buildtrend
from store_contents import count

PUBLIC = os.environ.get("BUILDTREND_PUBLIC_DATA")
SOURCES = CASES / "trace-source-events"
NESTED = {"outer.h": (0.4, 0.1, 1), "inner.h": (0.3, 0.3, 1)}


def span(name, start_ms, ms, detail=None):
    event = {"ph": "X", "ts": start_ms * 1000, "dur": ms * 1000, "name": name}
    return {**event, "args": {"detail": detail}} if detail else event


def write_trace(path, *events, start=x.START):
    path.parent.mkdir(parents=True, exist_ok=True)
    events = [*events, span("ExecuteCompiler", 0, 9000)]
    path.write_text(json.dumps({"traceEvents": events, "beginningOfTime": start * 10**6}))


def costs(bt, **params):
    rows = bt.view("headers", **params)
    return {row["key"]: (row["seconds"], row["self_seconds"], row["count"]) for row in rows}


@pytest.mark.parametrize("version", ["clang9", "clang18", "clang19"])
def test_headers_and_the_compile(bt, version):
    shutil.copy(SOURCES / f"{version}.json", bt.folder / "u.cc.json")
    bt.run("import", "u.cc.json")
    assert list(costs(bt).items()) == list(NESTED.items())
    (command,) = bt.view("commands")
    assert (command["key"], command["kind"], command["seconds"]) == ("u.cc.o", "compile", 0.7)
    assert command["measurements"] == {"frontend_seconds": 0.52, "backend_seconds": 0.17}
    assert command["start"] == (None if version == "clang9" else "2025-10-09T08:53:20Z")


@pytest.mark.both_engines
def test_a_folder_whose_name_is_not_utf8(bt):
    folder = bt.folder / os.fsdecode(b"b\xe2ti")
    write_trace(folder / "u.json", span("Source", 0, 5, "../a.h"), span("Source", 0, 2, "b.h"))
    bt.run("import", folder)
    assert [row["key"] for row in bt.view("commands")] == ["u.o"]
    assert costs(bt) == {"a.h": (0.005, 0.003, 1), "b.h": (0.002, 0.002, 1)}


def test_recursion_counts_once(bt):
    bt.run("import", CASES / "trace-self-time" / "in.json")
    assert costs(bt, step="header") == {}
    assert costs(bt, step="template") == {
        "Tree<>": (0.3, 0.3, 3),
        "Tree<3>": (0.3, 0.1, 1),
        "Tree<2>": (0.2, 0.1, 1),
        "Tree<1>": (0.1, 0.1, 1),
    }
    assert bt.view("commands")[0]["seconds"] == 0.4


def test_foreign_and_cut_files_in_a_folder(bt):
    shutil.copytree(CASES / "trace-foreign-json" / "build", bt.folder / "build")
    (bt.folder / "build/other.json").write_text(json.dumps({"traceEvents": [span("Source", 0, 1)]}))
    write_trace(bt.folder / "build/-.json", span("Source", 0, 1, "probe.h"))
    said = bt.run("import", "build").stderr
    (warning,) = [line for line in said.splitlines() if ".json" in line]
    assert "build/obj/b.cpp.json:3:6: the JSON is cut off" in warning
    assert [(c["key"], c["seconds"]) for c in bt.view("commands")] == [("obj/a.cpp.o", 0.2)]
    assert "cut off" in bt.run("import", "build/obj/b.cpp.json", status=1).stderr
    assert "0 ExecuteCompiler" in bt.run("import", "build/other.json", status=1).stderr


def test_a_trace_cut_anywhere_adds_nothing(bt):
    whole = (SOURCES / "clang19.json").read_bytes().rstrip()
    (bt.folder / "b").mkdir()
    for size in range(len('{"traceEvents"'), len(whole) + 1):
        (bt.folder / f"b/{size}.json").write_bytes(whole[:size])
    said = bt.run("import", "b").stderr
    assert said.count("the JSON is cut off") == len(whole) - len('{"traceEvents"')
    assert costs(bt) == NESTED


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"dur":300000', '"dur":-1', "event 1 has no valid"),
        ('"dur":400000', '"dur":"long"', "event 2 has no valid"),
        ('"inner.h"', r'"\x"', "u.json:2:85: invalid JSON"),
        ('"inner.h"', "[" * 200, "nested deeper"),
        ('"inner.h"}', '"inner.h" 1}', "u.json:2:93: invalid JSON"),
        ("]}", "]} {}", "more text follows"),
    ],
)
def test_bad_traces(bt, old, new, message):
    (bt.folder / "u.json").write_text((SOURCES / "clang9.json").read_text().replace(old, new))
    assert message in bt.run("import", "u.json", status=1).stderr
    assert bt.view("builds") == []


def test_as_it_is_saved(bt):
    trace = json.loads((SOURCES / "clang19.json").read_text())
    text = json.dumps(trace, indent=2, sort_keys=True).replace("\n", "\r\n")
    (bt.folder / "u.json.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    bt.run("import", "u.json.gz")
    assert costs(bt) == NESTED
    assert bt.view("commands")[0]["key"] == "u.o"


def test_families_and_paths(bt):
    families = {
        "std::vector<std::pair<int, é>>::push_back": "std::vector<>::push_back",
        "a::operator<<<char, b<c>>": "a::operator<<<>",
        "b::operator<<int>": "b::operator<<>",
        "c<(1 > 2), '>', auto () -> int>::operator->": "c<>::operator->",
        "d<int>::operator>=<int>": "d<>::operator>=<>",
        "e<void (f<int>)>::operator()<int>": "e<>::operator()<>",
        "my_operator<int>": "my_operator<>",
    }
    paths = ["C:\\sdk\\inc\\..\\a.h", "C:/sdk/./a.h", "./b.h"]
    write_trace(
        bt.folder / "u.json",
        *(span("InstantiateFunction", n, 1, name) for n, name in enumerate(families)),
        *(span("Source", n, 1, path) for n, path in enumerate(paths)),
    )
    bt.run("import", "u.json")
    assert set(costs(bt, step="template")) == {*families, *families.values()}
    assert costs(bt, step="header") == {"C:/sdk/a.h": (0.002, 0.002, 2), "b.h": (0.001, 0.001, 1)}


def test_every_sum_is_kept(bt):
    for unit in range(3):
        own = [span("Source", n * 4, 2, f"{unit}/{n}.h") for n in range(2000)]
        long_names = [span("InstantiateClass", n, 1, f"T<{'é' * 900}{n}>") for n in range(2)]
        write_trace(
            bt.folder / f"b/{unit}.json", *own, span("Source", 8500, 1, "all.h"), *long_names
        )
    bt.run("import", "b")
    headers = costs(bt, step="header")
    assert (len(headers), next(iter(headers.items()))) == (6001, ("all.h", (0.003, 0.003, 3)))
    templates = costs(bt, step="template")
    assert [cost[2] for cost in templates.values()] == [6, 3, 3]
    assert max(len(key.encode()) for key in templates) <= 1000


def copy_case(bt, name):
    shutil.copytree(CASES / name / "in", bt.folder / "in")
    return bt.folder / "in"


@pytest.mark.parametrize("with_log", [True, False])
def test_passes_for_gpus_belong_to_their_compile(bt, with_log):
    folder = copy_case(bt, "trace-device-passes")
    if not with_log:
        (folder / ".ninja_log").unlink()
    bt.run("import", folder)
    compiled, *others = bt.view("commands", sort="-seconds")
    assert compiled["key"] == "CMakeFiles/sim.dir/flux.hip.o"
    assert compiled["seconds"] == (15 if with_log else 14.8)
    assert compiled["measurements"]["frontend_seconds"] == 14.797
    assert len(others) == with_log


@pytest.mark.parametrize("extension", ["pch", "gch", "unheard_of"])
def test_a_trace_joins_an_output_of_any_extension(bt, extension):
    log = copy_case(bt, "trace-precompiled-header") / "build/.ninja_log"
    log.write_text(log.read_text().replace(".pch", f".{extension}"))
    bt.run("import", log.parent)
    commands = bt.view("commands", sort="-seconds")
    assert [command["seconds"] for command in commands] == [12, 3, 1]
    assert commands[0]["key"] == f"CMakeFiles/core.dir/cmake_pch.hxx.{extension}"
    assert "frontend_seconds" in commands[0]["measurements"]


def test_a_relative_header_starts_where_its_compile_ran(bt):
    log = copy_case(bt, "trace-relative-headers") / "launch.jsonl"
    log.write_text(log.read_text().replace("@TOP@", str(log.parent)))
    bt.run("import", log.parent)
    assert costs(bt, step="header") == {"include/base.h": (3, 3, 3)}


def part_with_headers(*headers, **options):
    extra = "".join(f"<?buildtrend-header {json.dumps(header)}?>" for header in headers)
    return x.build_xml(x.target("app", x.command("a.o")), extra=extra, **options)


@pytest.mark.both_engines
def test_later_parts_trends_pruning_and_copies(bt):
    def header(key, seconds, kind=5):
        return {"kind": kind, "key": key, "seconds": seconds, "self_seconds": 0.5, "count": 2}

    first = {"stamp": "20260101-0300-Nightly"}
    second = {"stamp": "20260102-0300-Nightly", "start": x.START + 86_400}
    x.store(
        bt,
        part_with_headers(header("a.h", 1), header("old.h", 1), header("T<>", 4, 6), **first),
        part_with_headers(header("a.h", 2), **first),
        part_with_headers(header("new.h", 1), header("a.h", 5), header("U<>", 1, 6), **second),
    )
    assert costs(bt, build=1) == {"T<>": (4, 0.5, 2), "a.h": (3, 1, 4), "old.h": (1, 0.5, 2)}
    for metric, values in {"seconds": [3, 5], "self_seconds": [1, 0.5], "count": [4, 2]}.items():
        trend = bt.view("trend", step="header", key="a.h", metric=metric)
        assert [row["value"] for row in trend] == values
    assert [row["value"] for row in bt.view("trend", step="template", key="T<>")] == [4]
    assert [row["key"] for row in bt.view("summary", topic="header")] == ["a.h", "new.h"]

    kept = costs(bt, build=2)
    bt.run("prune", keep_builds=1)
    assert (costs(bt, build=1), costs(bt, build=2)) == ({}, kept)
    assert count(bt, "steps WHERE kind >= 5") == 3
    copy = Buildtrend(bt.folder, bt.folder / "copy.db")
    bt.run("copy", bt.db, copy.db)
    assert costs(copy, build=2) == kept


def test_the_headers_of_failed_builds_are_no_gain(bt):
    for day in range(12):
        header = {"kind": 5, "key": "a.h", "seconds": 9.5 if day < 6 else 2.5, "count": 2}
        failure = x.element("Error", x.text("Text", "no")) * (day >= 6)
        extra = f"<?buildtrend-header {json.dumps(header)}?>{failure}"
        x.store(bt, x.build_xml(extra=extra, stamp=day, start=x.START + day * 86_400))
    assert [row["value"] for row in bt.view("trend", key="a.h")] == [9.5] * 6
    assert bt.view("changes") == []


def test_through_a_server(bt, server):
    bt.run("import", SOURCES / "clang19.json", db=server.url)
    assert costs(server) == NESTED


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang")
def test_real_clang_in_two_checkouts(bt):
    for checkout in (bt.folder / "one", bt.folder / "two"):
        checkout.mkdir()
        (checkout / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\nadd_library(p a.cc b.cc)\n"
            "target_compile_options(p PRIVATE -ftime-trace -ftime-trace-granularity=0)\n"
        )
        (checkout / "tree.h").write_text(
            "#include <cstddef>\n"
            "template <int N> struct Tree { Tree<N - 1> below; };\ntemplate <> struct Tree<0> {};\n"
        )
        for name in "ab":
            (checkout / f"{name}.cc").write_text(f'#include "tree.h"\nTree<5> {name};\n')
        for words in ("-G Ninja -B out -DCMAKE_CXX_COMPILER=clang++", "--build out"):
            subprocess.run(["cmake", *words.split()], cwd=checkout, check=True, capture_output=True)
        bt.run("import", checkout / "out")

        compiles = bt.view("commands", kind="compile", sort="key")
        assert [c["key"] for c in compiles] == [f"CMakeFiles/p.dir/{n}.cc.o" for n in "ab"]
        assert all(0 < c["measurements"]["frontend_seconds"] <= c["seconds"] for c in compiles)
        found = costs(bt)
        assert (found["tree.h"][2], found["Tree<>"][2]) == (2, 10)
        assert found["Tree<>"][0] == found["Tree<5>"][0] == found["Tree<>"][1]
    assert len(bt.view("trend", step="header", key="tree.h")) == 2


def seconds_in_headers(events):
    """The union of the Source spans. clang 19's own total for them is far too low."""
    sources = [event for event in events if event["name"] == "Source"]
    spans = [
        (event["ts"], event["ts"] + event["dur"] if event["ph"] == "X" else sources[n + 1]["ts"])
        for n, event in enumerate(sources)
        if event["ph"] != "e"
    ]
    total = reached = 0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total / 1e6


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
def test_public_traces_add_up(bt):
    paths = sorted(Path(PUBLIC, "inputs", "time-trace").glob("*.json"))
    assert paths
    for path in paths:
        bt.run("import", path, name=path.stem)
        events = json.loads(path.read_text())["traceEvents"]
        totals = {event["name"]: event.get("dur", 0) / 1e6 for event in events}
        (command,) = bt.view("commands", name=path.stem)
        assert command["seconds"] == pytest.approx(totals["ExecuteCompiler"], abs=0.0005)
        frontend = command["measurements"]["frontend_seconds"]
        assert frontend == pytest.approx(totals["Total Frontend"], abs=0.001)
        own = sum(cost[1] for cost in costs(bt, step="header", name=path.stem).values())
        assert own == pytest.approx(seconds_in_headers(events), abs=0.0001)
