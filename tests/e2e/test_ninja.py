"""Ninja's log and graph."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from harness import CAPTURES, CASES, DATA, clean_environment

PUBLIC = os.environ.get("BUILDTREND_PUBLIC_DATA")
EPOCH_MS = 1_760_000_000_123
CLEAN = {"a.o": 1, "b.o": 3, "app": 0.5}
FIRST_BUILD = {
    "CMakeFiles/app.dir/a.cpp.o": 19.998,
    "CMakeFiles/app.dir/b.cpp.o": 37.997,
    "app": 2.001,
}
VERSIONS = CASES / "ninja-versions"


def line(start, end, output, mtime_ms=None):
    mtime_ms = EPOCH_MS + start if mtime_ms is None else mtime_ms
    return f"{start}\t{end}\t{mtime_ms * 10**6}\t{output}\t{output.encode().hex()}\n"


def import_lines(bt, lines, **options):
    return bt.run("import", "-", stdin="# ninja log v7\n" + "".join(lines), **options)


def column(bt, *names):
    rows = bt.view("commands")
    values = {row["key"]: tuple(row[name] for name in names) for row in rows}
    return values if len(names) > 1 else {key: value for key, (value,) in values.items()}


def graph(bt):
    lines = bt.run("files", file="graph.tsv").stdout.splitlines()
    return {output: inputs for output, *inputs in (text.split("\t") for text in lines)}


@pytest.mark.parametrize(
    ("log", "wall", "commands", "warning"),
    [
        ("versions/v5", 3.5, CLEAN, ""),
        ("versions/v6", 3.5, CLEAN, ""),
        ("versions/v6-windows", 3.5, CLEAN, ""),
        ("versions/v7", 3.5, CLEAN, ""),
        ("versions/v7-cut", 3.5, CLEAN, "v7-cut.ninja_log:5: "),
        ("versions/v8", 3.5, CLEAN, "version 8"),
        ("versions/v7-empty", None, {}, ""),
        ("incremental/two-builds", 1.7, {"a.o": 1.2, "app": 0.5}, ""),
        ("incremental/no-step-back", 4.6, {"big.o": 4, "app": 0.6}, ""),
        ("reordered/one-build", 4.5, {"a.o": 1, "b.o": 2, "c.o": 4, "app": 0.5}, ""),
        ("reordered/two-builds", 2, {"a.o": 1.5, "app": 0.5}, ""),
        ("install-hides-build/in/in", 32, {"CMakeFiles/app.dir/b.cpp.o": 30, "app": 2}, ""),
        ("phony-run-merged/in/in", 40, FIRST_BUILD, ""),
        ("old-damaged-line/in/in", 15, {"a.o": 12, "app": 3}, "in.ninja_log:3: "),
        ("critical-path/in", 7, {"gen.h": 1, "a.o": 4, "b.o": 3, "c.o": 2, "app": 1}, ""),
    ],
)
def test_cases(bt, log, wall, commands, warning):
    messages = bt.run("import", CASES / f"ninja-{log}.ninja_log").stderr
    assert warning in messages
    assert messages.count("warning:") == bool(warning)
    assert [build["seconds"] for build in bt.view("builds")] == [wall]
    assert column(bt, "seconds") == commands


def test_each_call_is_a_build(bt):
    for log in sorted((CASES / "ninja-cache-hits").glob("*.ninja_log")) * 2:
        bt.run("import", log)
    assert [row["seconds"] for row in bt.view("builds", sort="id")] == [52, 2.075, 32.238, 73.1]


@pytest.mark.parametrize(
    ("log", "start"),
    [("v5", "08:53:22.998Z"), ("v7", "08:53:23Z"), ("v6-windows", "08:00:03Z")],
)
def test_starts_come_from_the_mtimes(bt, log, start):
    bt.run("import", VERSIONS / f"{log}.ninja_log")
    assert column(bt, "start")["app"] == "2025-10-09T" + start


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        pytest.param(
            [line(0, 50, "a", 0), line(50, 90, "b"), line(90, 99, "c", 0)], "a b c", id="no-mtime"
        ),
        pytest.param(
            [line(0, 50, "a", 10**12), line(50, 90, "b"), line(90, 99, "c", 10**12)],
            "a b c",
            id="preserved-mtime",
        ),
        pytest.param(
            [line(0, 500, "a"), line(500, 900, "b", EPOCH_MS + 60_000)], "a b", id="clock-set"
        ),
        pytest.param(
            [line(0, 50, "a"), line(50, 90, "b", 0), line(0, 95, "b", 0)], "a b", id="undated-rerun"
        ),
        pytest.param(
            [line(0, 500, "a"), line(1, 9000, "CMakeFiles/docs")], "CMakeFiles/docs a", id="beside"
        ),
        pytest.param(
            [line(0, 500, "a"), line(1, 9000, "CMakeFiles/check", EPOCH_MS + 600)], "a", id="after"
        ),
        pytest.param(
            [line(0, 500, "a"), line(1, 9, "meson-internal__install", EPOCH_MS + 600)],
            "a",
            id="meson",
        ),
        pytest.param([line(1, 9, "CMakeFiles/test.util", 0)], "CMakeFiles/test.util", id="alone"),
        pytest.param(
            [line(1, 3000, "CMakeFiles/test.util", 0), line(33, 79, "b"), line(1, 33, "a")],
            "a b",
            id="rewritten-old-test",
        ),
        pytest.param(
            [line(1, 30, "CMakeFiles/check", EPOCH_MS + 600), line(33, 79, "b"), line(1, 33, "a")],
            "a b",
            id="rewritten-later-target",
        ),
        pytest.param(
            [
                *(line(90, 99, "c"), line(1, 30, "clean", 0), line(33, 90, "b"), line(1, 33, "a")),
                *(line(1, 50, "CMakeFiles/docs", 0), line(1, 32, "CMakeFiles/gen", 0)),
                line(1, 20, "d"),
            ],
            "CMakeFiles/gen a b c d",
            id="rewritten-target-waited-for",
        ),
        pytest.param([line(1, 9, "a"), line(1, 9, "a")], "a", id="same-to-the-millisecond"),
        pytest.param([line(1, 9, "build.ninja"), line(1, 90, "a")], "a", id="regenerated"),
    ],
)
def test_which_lines_are_of_the_newest_run(bt, lines, kept):
    import_lines(bt, lines)
    assert sorted(column(bt, "seconds")) == kept.split()


@pytest.mark.parametrize("seed", range(8))
def test_the_newest_run_is_found_however_the_log_was_rewritten(bt, seed):
    chance = random.Random(seed)
    lines, origin = [], EPOCH_MS
    for _ in range(4):
        slots, run = [0, 0, 0], {}
        for number in chance.sample(range(60), chance.randint(5, 40)):
            start = min(slots)
            slots[slots.index(start)] = end = start + chance.randint(1, 3000)
            run[f"{number}.o"] = (start, end)
        for name, (start, end) in sorted(run.items(), key=lambda item: item[1][1]):
            lines.append((name, line(start, end, name, origin + chance.randint(start, end))))
        if chance.random() < 0.5:
            lines = list(dict(lines).items())
            chance.shuffle(lines)
        origin += max(slots) + chance.randint(100, 10_000)
    import_lines(bt, [text for _, text in lines])
    assert column(bt, "seconds") == {key: (end - start) / 1000 for key, (start, end) in run.items()}


def test_cmake_paths(bt):
    bt.run("import", CAPTURES / "local-build" / "ninja_log.full")
    found = column(bt, "kind", "target", "source", "language")
    assert len(found) == 17
    assert found["core/CMakeFiles/demo_text.dir/words.cpp.o"] == (
        ("compile", "demo_text", "core/words.cpp", "C++")
    )
    assert {key: row[1] for key, row in found.items() if row[0] == "link"} == {
        "core/libdemo_math.a": "demo_math",
        "core/libdemo_text.so.1.0.0": "demo_text",
        "app/libdemo_plugin.so": "demo_plugin",
        "app/demo_cli": "demo_cli",
        "tests/demo_tests": "demo_tests",
    }
    outputs = column(bt, "outputs")["CMakeFiles/size_report"]
    assert [output["name"] for output in outputs] == ["CMakeFiles/size_report", "report.json"]


def test_other_paths(bt):
    expected = {
        "a/b/CMakeFiles/x.dir/Debug/__/f.f90.obj": ("compile", "x", "a/f.f90"),
        "bin/x.exe": ("link", "x", None),
        "lib/libz.so.1.3.p/inflate.c.o": ("compile", "libz.so.1.3", "lib/inflate.c"),
        "lib/libz.so.1.3.p/src_crc.c.o": ("compile", "libz.so.1.3", None),
        "lib/libz.so.1.3": ("link", "libz.so.1.3", None),
        "libother.a": ("link", None, None),
        "version.h": ("custom", None, None),
    }
    import_lines(bt, [line(0, 5, path) for path in expected])
    assert column(bt, "kind", "target", "source") == expected


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("1 2 3 a.o ff\n", "with tabs"),
        ("1,5\t2\t3\ta.o\tff\n", "'1,5' is not a time"),
        ("9\t2\t3\ta.o\tff\n", "ends before it starts"),
        ("1\t2\t1.7E+18\ta.o\tff\n", "is not an mtime"),
    ],
)
def test_a_bad_line_is_left_out_and_a_log_of_them_is_refused(bt, bad, message):
    refusal = import_lines(bt, [line(0, 1, "x"), bad, bad], status=1).stderr
    assert bt.view("builds") == []
    warning = import_lines(bt, [line(0, 1, "x"), bad, line(0, 9, "y")]).stderr
    assert sorted(column(bt, "seconds")) == ["x", "y"]
    for text in refusal, warning:
        assert "standard input:3: " in text and message in text


def test_an_inner_build_is_not_added_to_the_command_that_ran_it(bt):
    bt.run("import", CASES / "ninja-nested-build" / "in")
    totals = {row["key"]: row["value"] for row in bt.view("summary", topic="total")}
    assert (totals["whole build"], totals["summed time"]) == (36, 35.8)


def test_inner_builds_side_by_side_keep_their_own_commands(bt):
    logs = {
        ".": [
            line(0, 900, "one-stamp/build"),
            line(0, 950, "two-stamp/build"),
            line(0, 999, "x.h"),
        ],
        "one-build": [line(0, 800, "a.o", EPOCH_MS + 50)],
        "two-build": [line(0, 700, "a.o", EPOCH_MS + 60)],
    }
    for folder, lines in logs.items():
        (bt.folder / "tree" / folder).mkdir(exist_ok=True)
        (bt.folder / "tree" / folder / ".ninja_log").write_text("# ninja log v7\n" + "".join(lines))
    bt.run("import", "tree")
    assert column(bt, "kind") == {
        "one-stamp/build": "build",
        "two-stamp/build": "build",
        "x.h": "custom",
        "one-build/a.o": "compile",
        "two-build/a.o": "compile",
    }


def test_an_old_version_is_refused(bt):
    assert "5 and later" in import_lines(bt, ["# ninja log v4\n"], status=1).stderr


@pytest.mark.parametrize(
    ("target", "file", "link"),
    [
        ("core", "libcore.so.2.1.0-47", "libcore.so"),
        ("core", "libcore.so.2.1rc1", "libcore.so.2"),
        ("core", "libcore.2.1.0-beta.1.dylib", "libcore.2.dylib"),
        ("core", "core-2.1.0", "core"),
        ("core", "libcore-2.dll", None),
        ("glib-2.0", "libglib-2.0.so.0.7400.6", "libglib-2.0.so"),
    ],
)
def test_a_version_hides_no_target(bt, target, file, link):
    paths = [f"CMakeFiles/{target}.dir/a.c.o", file, link or "a.h"]
    import_lines(bt, [line(0, 5, path) for path in paths])
    found = column(bt, "kind", "target")
    assert (found[file], found[paths[2]][0]) == (("link", target), "custom")


def test_real_runs_that_build_nothing_leave_the_build_as_it_was(bt, tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.16)
        project(p C)
        enable_testing()
        add_executable(app a.c)
        add_custom_target(always ALL true)
        add_dependencies(app always)
        add_test(NAME t COMMAND app)
        install(TARGETS app DESTINATION ${CMAKE_BINARY_DIR}/installed)"""
    )
    options = {"cwd": tmp_path, "env": clean_environment()}
    subprocess.check_output(["cmake", "-GNinja", "-B", "tree"], **options)
    seen = []
    for goal in "all", "test", "install":
        subprocess.check_output(["ninja", "-C", "tree", goal], **options)
        bt.run("import", "tree/.ninja_log", name=goal)
        seen.append({row["key"]: row["seconds"] for row in bt.view("commands", name=goal)})
    assert sorted(seen[0]) == ["CMakeFiles/always", "CMakeFiles/app.dir/a.c.o", "app"]
    assert seen == [seen[0]] * 3


def test_lines_ended_by_cr_are_refused(bt):
    log = "# ninja log v6\r0\t1\t0\ta.o\t1\r"
    assert "not with CR alone" in bt.run("import", "-", stdin=log, status=1).stderr


def test_a_table_of_dependencies(bt):
    bt.run("import", CASES / "ninja-critical-path")
    assert [build["seconds"] for build in bt.view("builds")] == [7]
    assert graph(bt) == {
        "gen.h": [],
        "a.o": [],
        "b.o": ["gen.h"],
        "c.o": ["gen.h"],
        "app": ["a.o", "b.o", "c.o"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('digraph ninja {\n"0x1" [label="all"]\n', "cut off"),
        ('digraph ninja {\n"0x1" [label="al', ":2: this is not a line"),
        ("output\tinputs\rapp\ta.o\r", "carriage return"),
        ("output\tinputs\n\ta.o\n", ":2: expected an output"),
        ('output\tinputs\napp\t"a.o b.o"\n', "no quotes"),
    ],
)
def test_a_bad_graph_is_refused(bt, text, message):
    assert message in bt.run("import", "-", stdin=text, status=1).stderr


def test_a_real_build_with_its_graph_and_sizes(bt, tmp_path):
    def run(*words):
        return subprocess.check_output(words, cwd=tmp_path, env=clean_environment())

    tree = tmp_path / "tree"
    run("cmake", "-GNinja", "-S", DATA / "sample-project", "-B", tree)
    run("ninja", "-C", tree)
    (tmp_path / "graph.dot").write_bytes(run("ninja", "-C", tree, "-t", "graph"))
    later = (tree / "tests/demo_tests").stat().st_mtime + 60
    os.utime(tree / "tests/demo_tests", (later, later))
    bt.run("import", tree / ".ninja_log", "graph.dot")

    sizes = {key: outputs[0]["size"] for key, outputs in column(bt, "outputs").items()}
    assert sizes["app/demo_cli"] == (tree / "app/demo_cli").stat().st_size
    assert sizes["tests/demo_tests"] is None
    inputs = graph(bt)
    assert set(sizes) <= set(inputs)
    assert "app/CMakeFiles/demo_cli.dir/main.c.o" in inputs["app/demo_cli"]
    assert "core/table.c" in inputs["core/CMakeFiles/demo_math.dir/table.c.o"]
    assert "app/all" in inputs["all"]


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
@pytest.mark.parametrize(
    ("log", "commands", "seconds"),
    [
        ("v5-cmake-reordered", 1, 1.586),
        ("v5-esp-idf-reordered-then-appended", 3, 4.934),
        ("v5-many-incremental", 12, 11.627),
        ("v6-windows-clean-1035", 234, 406.342),
        ("v6-windows-small", 6, 0.852),
        ("v7-esp-idf-multi-build", 5, 5.094),
        ("v7-macos-clean", 17, 3.384),
    ],
)
def test_public_logs(bt, log, commands, seconds):
    bt.run("import", Path(PUBLIC) / "inputs" / "ninja" / f"{log}.ninja_log")
    assert [(row["commands"], row["seconds"]) for row in bt.view("builds")] == [(commands, seconds)]
