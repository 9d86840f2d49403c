"""CMake's instrumentation folder, and `import` as CMake's callback."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, CAPTURES, DATA, ROOT
from manual import blocks

CTEST4 = os.environ.get("BUILDTREND_CTEST4")


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(CAPTURES / "local-build" / "1-postCTest", tmp_path / "data")


def index_of(data):
    return next(data.glob("index/*.json"))


def change(path, **fields):
    path.write_text(json.dumps({**json.loads(path.read_text()), **fields}))


def counts(bt):
    return [(row["targets"], row["commands"], row["tests"]) for row in bt.view("builds")]


def test_an_index_brings_its_snippets_and_targets(bt, data):
    bt.run("import", index_of(data))
    commands = {row["key"]: row for row in bt.view("commands")}
    clamp = commands["core/CMakeFiles/demo_util.dir/clamp.c.o"]
    assert (clamp["kind"], clamp["target"], clamp["seconds"]) == ("compile", "demo_util", 0.036)
    assert clamp["start"] == "2026-12-25T10:23:06.379Z"
    assert clamp["outputs"][0]["size"] == 2976
    assert clamp["measurements"]["AfterHostMemoryUsed"] == 864360
    assert commands["core/table.c"]["outputs"][0]["size"] is None
    assert commands["cmake_build"]["kind"] == "cmake_build"
    (target,) = bt.view("targets", match="demo_util")
    assert (target["type"], sorted(target["labels"])) == ("object", ["core", "lib"])
    statuses = {row["name"]: row["status"] for row in bt.view("tests")}
    assert {name: status for name, status in statuses.items() if status != "passed"} == {
        "gpu.skipped": "notrun",
        "math.fails": "failed",
    }
    assert bt.view("builds")[0]["status"] != "failed"


@pytest.mark.parametrize("way", ["index", "folder", "folder without index", "every file"])
def test_each_snippet_counts_once(bt, data, way):
    paths = {"index": [index_of(data)], "every file": [*data.glob("*.json"), index_of(data)]}
    if way == "folder without index":
        shutil.rmtree(data / "index")
    for _ in range(2):
        bt.run("import", *paths.get(way, [data]))
    assert counts(bt) == [(6, 23, 6)]
    assert len(bt.view("targets", type="library")) == 3


def test_a_bare_ninja_with_an_older_trace_beside_it(bt):
    bt.run("import", CAPTURES / "local-build" / "2-postBuild")
    kinds = sorted(row["kind"] for row in bt.view("commands"))
    assert kinds == ["build", "compile", *["custom"] * 2, *["link"] * 5]
    assert bt.view("builds")[0]["seconds"] == 0.3


def test_idle_time_is_not_in_the_total(bt, data):
    configure, generate = next(data.glob("configure-*")), next(data.glob("generate-*"))
    change(generate, timeStart=1_800_000_000_000, duration=256)
    change(index_of(data), snippets=[configure.name, generate.name])
    bt.run("import", index_of(data))
    assert bt.view("builds")[0]["seconds"] == 1


def test_a_failed_command_fails_the_build(bt, data):
    change(next(data.glob("compile-*")), result=1)
    bt.run("import", index_of(data))
    assert bt.view("builds")[0]["status"] == "failed"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (Path.unlink, "cannot read"),
        (lambda path: path.write_text('{"role": '), "cut off"),
        (lambda path: change(path, duration=-1), "'duration' must be"),
        (lambda path: change(path, result="0"), "'result' must be"),
        (lambda path: change(path, timeStart=1_767_236_400), "milliseconds, not seconds"),
        (lambda path: change(path, outputs="a.o"), "'outputs' must be a list"),
        (lambda path: change(path, outputSizes=["12"]), "'outputSizes' must be a list"),
        (lambda path: change(path, target=7), "'target' must be text"),
        (lambda path: change(path, role=""), "has no 'role'"),
        (lambda path: change(path, role="test"), "has no 'testName'"),
        (lambda path: path.write_text(path.read_text() * 2), "more text follows the JSON"),
        (lambda path: change(path, version={"major": 2}), "only version 1"),
    ],
)
def test_a_bad_snippet_is_named_and_nothing_is_stored(bt, data, damage, message):
    snippet = next(data.glob("compile-f7*"))
    damage(snippet)
    refusal = bt.run("import", index_of(data), status=1).stderr
    assert snippet.name in refusal
    assert message in refusal
    assert bt.view("builds") == []


def test_an_index_reads_nothing_outside_its_folder(bt, data):
    change(index_of(data), snippets=["../data/" + next(data.glob("link-*")).name])
    assert "list of file names" in bt.run("import", index_of(data), status=1).stderr


def test_a_server_does_not_follow_an_index(server, data):
    change(index_of(data), dataDir=str(data))
    reply = server.request("POST", "/api/import", index_of(data).read_bytes(), status=400)
    assert "only lists other files" in str(reply.json())


def build_with_callback(bt, db, generator):
    """Builds the sample project with the query that the manual shows."""
    if not CTEST4:
        pytest.skip("BUILDTREND_CTEST4 names no CTest 4.3 or newer")
    cmake = Path(shutil.which(CTEST4)).with_name("cmake")
    [query] = [b.text for b in blocks(ROOT / "docs" / "inputs.md") if '"hooks"' in b.text]
    folder = bt.folder / "tree/.cmake/instrumentation/v1/query"
    folder.mkdir(parents=True)
    (folder / "buildtrend.json").write_text(re.sub(r"--db \S+", f"--db {db}", query))
    env = {**bt.env, "PATH": f"{BINARY.parent}:{bt.env['PATH']}"}
    for words in (["-G", generator, "-S", DATA / "sample-project", "-B"], ["--build"]):
        done = subprocess.run(
            [cmake, *words, "tree"], cwd=bt.folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    return done


def check_sample_build(bt):
    (build,) = bt.view("builds")
    assert (build["project"], build["name"], build["targets"]) == ("demo", "gcc", 6)
    compiles = {row["key"] for row in bt.view("commands", kind="compile")}
    assert len(compiles) == 8
    assert "core/CMakeFiles/demo_util.dir/clamp.c.o" in compiles
    assert len(bt.view("targets", label="lib")) == 3


def test_cmake_reports_to_a_store(bt):
    build_with_callback(bt, bt.db, "Unix Makefiles")
    check_sample_build(bt)


@pytest.mark.sqlite_only
def test_cmake_reports_to_a_server(bt, server):
    build_with_callback(bt, server.url, "Ninja")
    check_sample_build(bt)


def test_a_failing_import_fails_no_build_and_loses_none(bt):
    db = bt.folder / "no" / "such.db"
    done = build_with_callback(bt, db, "Ninja")
    assert "such.db" in done.stdout + done.stderr
    db.parent.mkdir()
    cmake = Path(shutil.which(CTEST4)).with_name("cmake")
    env = {**bt.env, "PATH": f"{BINARY.parent}:{bt.env['PATH']}"}
    subprocess.run([cmake, "--build", "tree"], cwd=bt.folder, env=env, check=True)
    first, _ = bt.view("builds", db=db, sort="start")
    assert (first["project"], first["name"], first["targets"]) == ("demo", "gcc", 6)
    assert not list(bt.folder.glob("tree/.cmake/**/*.unsent"))


@pytest.mark.skipif(not CTEST4, reason="needs BUILDTREND_CTEST4")
def test_a_tests_status_is_ctests_verdict(bt):
    tests = {
        "expected": ("exit 1", "WILL_FAIL ON", "passed"),
        "unexpected": ("exit 0", "WILL_FAIL ON", "failed"),
        "unmatched": ("exit 0", "PASS_REGULAR_EXPRESSION nothing", "failed"),
        "skipped": ("exit 3", "SKIP_RETURN_CODE 3", "notrun"),
        "plain": ("exit 77", "COST 1", "failed"),
    }
    (bt.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\n"
        + "".join(
            f'add_test({name} sh -c "{line}")\nset_tests_properties({name} PROPERTIES {property})\n'
            for name, (line, property, _) in tests.items()
        )
        + 'add_test(flaky sh -c "test -e mark || ! touch mark")\n'
        + "add_test(missing nonesuch)\nadd_subdirectory(x)\nadd_subdirectory(y)\n"
    )
    for folder, command in (("x", "true"), ("y", "false")):
        (bt.folder / folder).mkdir()
        (bt.folder / folder / "CMakeLists.txt").write_text(f"add_test(same {command})\n")
    query = bt.folder / "tree/.cmake/instrumentation/v1/query/q.json"
    query.parent.mkdir(parents=True)
    query.write_text(
        json.dumps({"version": 1, "hooks": ["postCTest"], "callbacks": [f"{BINARY} import"]})
    )
    cmake = Path(shutil.which(CTEST4)).with_name("cmake")
    subprocess.run([cmake, "-G", "Ninja", "-B", "tree"], cwd=bt.folder, env=bt.env, check=True)
    subprocess.run([CTEST4, "--repeat", "until-pass:2"], cwd=bt.folder / "tree", env=bt.env)
    found = {}
    for row in bt.view("tests"):
        found.setdefault(row["key"], []).append(row["status"])
    assert sorted(found.pop("flaky")) == ["failed", "passed"]
    assert (found.pop("same (./x)"), found.pop("same (./y)")) == (["passed"], ["failed"] * 2)
    assert set(found.pop("missing")) == {"notrun"}
    assert {name: set(statuses) for name, statuses in found.items()} == {
        name: {status} for name, (_, _, status) in tests.items()
    }
