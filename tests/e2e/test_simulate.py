"""A build's dependencies, its replay, and the advice that comes from those."""

import json
import shutil

import ctest_xml as x
import pytest
from harness import CASES, DATA, Buildtrend
from launching import LAUNCH, Workspace

GIB = 1 << 30


def seconds(bt, *jobs):
    return [row["seconds"] for row in bt.view("simulate", jobs=list(jobs))]


def basis(bt):
    return bt.view("simulate", jobs=1)[0]["basis"]


def waits(bt):
    """Each command's key to the commands that it waits for, at any remove."""
    lines = bt.run("files", file="dependencies.tsv").stdout.splitlines()
    graph = {output: inputs for output, *inputs in (line.split("\t") for line in lines)}

    def below(name):
        return {found for it in graph.get(name, []) for found in {it} | below(it)}

    return {key: {it for it in below(key) if it[0] != "<"} for key in graph if key[0] != "<"}


def logged(bt, files, **spans):
    """Imports a synthetic folder with these manifests, and a log of OUTPUT=(START, END)."""
    space = Workspace(bt.folder / "tree")
    log = "".join(
        f"{start * 1000}\t{end * 1000}\t{(x.START + end) * 10**9}\t{name}\t{n:x}\n"
        for n, (name, (start, end)) in enumerate(sorted(spans.items(), key=lambda it: it[1][1]))
    )
    space.write({".ninja_log": "# ninja log v5\n" + log, **files})
    return bt.run("import", "tree")


def launched(bt, commands, cores=2, slots=2, memory=64 * GIB):
    """Imports synthetic records of the launcher: (OUTPUT, START, WALL, CPU, PEAK_RSS)."""
    (bt.folder / "log").mkdir()
    objects = [output for output, *_ in commands if output.endswith(".o")]
    for n, (output, start, wall, cpu, peak) in enumerate(commands):
        compiles = output.endswith(".o")
        record = {
            "buildtrend_launch": 1,
            "kind": "compile" if compiles else "link",
            "arguments": ["cc", *(["-c"] if compiles else objects), "-o", output],
            "working_dir": "/nowhere",
            "outputs": [{"name": output, "size": 1}],
            "start_us": int((x.START + start) * 1e6),
            "wall_us": int(wall * 1e6),
            "cpu_us": int(cpu * 1e6),
            "peak_rss": peak,
            "result": 0,
            **({"source": f"{output[:-1]}c"} if compiles else {}),
            **{"cores": cores, "job_slots": slots, "memory": memory, "cache": "unused"},
        }
        (bt.folder / "log" / f"{n}.json").write_text(json.dumps(record))
    bt.run("import", "log")


def advice(bt):
    return {(row["kind"], row["key"]): row for row in bt.view("advise")}


@pytest.mark.both_engines
def test_an_imported_graph_is_replayed(bt):
    bt.run("import", CASES / "ninja-critical-path")
    rows = bt.view("simulate")
    assert [(row["jobs"], row["seconds"]) for row in rows] == [(1, 11), (2, 7), (4, 5)]
    assert {(row["basis"], row["peak_rss"]) for row in rows} == {("measured", None)}
    assert "from 1 to" in bt.run("simulate", jobs=0, status=2).stderr


MANIFESTS = {
    "build.ninja": "# a comment $\ndir = sub\nrule r\n  command = true\ninclude $dir/inc.ninja\n"
    "subninja ${dir}/sub.ninja\nbuild gen | gen$ 2: r source\nbuild order: phony || gen$ 2\n"
    "build a: r $\n    || order |@ c\r\nbuild $last: r ./a x/../b\ndefault app\n",
    "sub/inc.ninja": "last = app\n",
    "sub/sub.ninja": "last = wrong\nbuild b: r || dd\n  dyndep = dd\nbuild c: r\n",
    "dd": "ninja_dyndep_version = 1\nbuild b: dyndep | c\n",
}
SERIAL = {"gen": (0, 1), "a": (1, 4), "c": (4, 6), "b": (6, 9), "app": (9, 10)}


@pytest.mark.parametrize(
    ("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "windows"]
)
def test_the_manifests_give_the_dependencies(bt, mark, end):
    saved = {name: mark + end.join(text.splitlines()) + end for name, text in MANIFESTS.items()}
    logged(bt, saved, **SERIAL)
    assert waits(bt) == {
        "gen": set(),
        "a": {"gen"},
        "c": set(),
        "b": {"c"},
        "app": {"a", "b", "c", "gen"},
    }
    assert (seconds(bt, 1, 2), basis(bt)) == ([10, 6], "measured")
    assert [row["key"] for row in bt.view("summary", topic="chain")] == ["c", "b", "app"]


def test_the_dependencies_travel_in_a_pack(bt):
    logged(bt, MANIFESTS, **SERIAL)
    bt.run("pack", "tree", name="packed", out="build.pack")
    bt.run("import", "build.pack")
    [row] = bt.view("simulate", name="packed", jobs=2)
    assert (row["seconds"], row["basis"]) == (6, "measured")


def test_the_dependencies_travel_to_a_server(bt, server):
    remote = Buildtrend(bt.folder, server.url)
    logged(remote, MANIFESTS, **SERIAL)
    assert (seconds(remote, 1, 2), basis(remote)) == ([10, 6], "measured")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("build a: r\nbuild b r\n", "build.ninja:2: expected outputs"),
        ("build a: r\nbuild b: r $\n", "build.ninja:2: the line is cut off"),
        ("include gone.ninja\n", "gone.ninja: there is no such file"),
        ("include build.ninja\n", "too many files"),
        ("a = 12345678\n" + "a = $a$a$a$a\n" * 40, "too much text"),
    ],
    ids=["colon", "cut", "missing", "circle", "growth"],
)
def test_a_damaged_manifest_loses_no_times(bt, text, message):
    assert message in logged(bt, {"build.ninja": text}, **SERIAL).stderr
    assert (seconds(bt, 1), basis(bt)) == ([10], "estimated")


def test_a_pool_holds_its_commands_back(bt):
    manifest = "pool two\n  depth = 2\nrule r\n  pool = two\n"
    manifest += "".join(f"build {name}: r\n" for name in "abcd")
    logged(bt, {"build.ninja": manifest}, a=(0, 1), b=(1, 2), c=(2, 3), d=(3, 4))
    assert seconds(bt, 1, 8) == [4, 2]


def test_an_idle_slot_shows_a_wait(bt):
    spans = {"gen": (0, 4), "a.o": (4, 6), "b.o": (4, 6), "c.o": (6, 8), "d.o": (6, 8)}
    logged(bt, {}, **spans, app=(8, 9))
    assert (seconds(bt, 1, 2, 8), basis(bt)) == ([13, 9, 7], "estimated")


def test_waiting_for_a_core_is_taken_out(bt):
    commands = [(f"{name}.o", 0, 4, 2, GIB) for name in "abcd"] + [("app", 4, 1, 1, GIB // 2)]
    launched(bt, commands, cores=2, slots=4)
    rows = bt.view("simulate", jobs=[1, 2, 4])
    assert [(row["seconds"], row["peak_rss"] / GIB) for row in rows] == [(9, 1), (5, 2), (3, 4)]
    assert ("jobs", "cores") not in advice(bt)


@pytest.mark.parametrize(("gib", "jobs", "saving"), [(64, 4, 12), (5, 2, 8)])
def test_idle_cores_are_used_as_far_as_the_memory_goes(bt, gib, jobs, saving):
    commands = [(f"{n}.o", 4 * n, 4, 4, 2 * GIB) for n in range(4)]
    launched(bt, commands, cores=4, slots=1, memory=gib * GIB)
    [row] = advice(bt).values()
    assert (row["kind"], row["saves_seconds"]) == ("jobs", saving)
    assert f"-j{jobs}" in row["explanation"]


def test_a_busy_machine_is_noted(bt):
    launched(bt, [(f"{n}.o", 4 * n, 4, 1, GIB) for n in range(4)], cores=2, slots=1)
    assert "other programs" in bt.view("simulate", jobs=2)[0]["note"]
    assert "waited for 75 %" in advice(bt)["jobs", "cores"]["explanation"]


def test_a_second_run_of_ninja_waits_for_the_first(bt):
    manifest = "".join(f"build {name}.o: r\n" for name in "abcd")
    spans = {"a.o": (0, 4), "b.o": (0, 1), "c.o": (5, 6), "d.o": (5, 7)}
    logged(bt, {"build.ninja": manifest}, **spans)
    assert (seconds(bt, 1, 2, 4), basis(bt)) == ([9, 7, 7], "measured")


def test_no_more_jobs_where_the_dependencies_bind(bt):
    launched(bt, [("a.o", 0, 20, 20, GIB), ("app", 20, 5, 5, GIB)], cores=8, slots=1)
    assert advice(bt) == {}


def test_too_little_memory(bt):
    launched(bt, [(f"{n}.o", 0, 4, 4, 2 * GIB) for n in range(4)], 4, 4, memory=5 * GIB)
    row = advice(bt)["jobs", "memory"]
    assert "Build with -j2" in row["explanation"]
    assert row["saves_seconds"] is None


def test_a_file_that_holds_up_the_end(bt):
    small = [(f"{n}.o", 2 * n, 2, 2, GIB) for n in range(3)]
    launched(bt, [("big.o", 0, 22, 22, GIB), *small, ("app", 22, 0.2, 0.2, GIB)])
    [row] = advice(bt).values()
    assert (row["kind"], row["key"], row["file"]) == ("split", "big.o", "big.c")
    assert row["saves_seconds"] == 6


def test_no_split_where_the_cores_bind(bt):
    small = [(f"{n}.o", 2 * n, 2, 2, GIB) for n in range(11)]
    launched(bt, [("big.o", 0, 22, 22, GIB), *small])
    assert advice(bt) == {}


@pytest.mark.parametrize("generator", ["Ninja Multi-Config", "Unix Makefiles"])
def test_a_real_cmake_build(bt, generator):
    space = Workspace(bt.folder)
    space.env["BUILDTREND_LOG"] = str(bt.folder / "tree/launch")
    shutil.copytree(DATA / "sample-project", bt.folder / "source")
    launchers = [f"-DCMAKE_C_{tool}_LAUNCHER={LAUNCH}" for tool in ("COMPILER", "LINKER")]
    flags = ["-DCMAKE_C_COMPILER_WORKS=1", "-DCMAKE_C_FLAGS_RELEASE=-O0", *launchers]
    space.run("cmake", "-G", generator, "-S", "source", "-B", "tree", *flags)
    shutil.rmtree(bt.folder / "tree/launch", ignore_errors=True)
    space.run("cmake", "--build", "tree", "--config", "Release", "-j1")
    bt.run("import", "tree")

    found = {key.replace("Release/", ""): inputs for key, inputs in waits(bt).items()}
    names = {key.rpartition("/")[2] for key in found["app/demo_cli"]}
    assert {"main.c.o", "table.c.o"} <= names
    assert "demo_tests" not in names
    one, many = bt.view("simulate", jobs=[1, 64])
    assert one["basis"] == "measured"
    assert many["seconds"] <= one["seconds"]


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_a_fortran_file_waits_for_its_modules(bt):
    space = Workspace(bt.folder)
    space.write(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p Fortran)\n"
            "add_library(p OBJECT user.f90 used.f90)\n",
            "user.f90": "module user\nuse used\nend module\n",
            "used.f90": "module used\nend module\n",
        }
    )
    space.run("cmake", "-GNinja", "-Btree", "-DCMAKE_Fortran_COMPILER_WORKS=1")
    space.run("ninja", "-C", "tree")
    bt.run("import", "tree")
    found, folder = waits(bt), "CMakeFiles/p.dir"
    assert f"{folder}/used.f90.o" in found[f"{folder}/user.f90.o"]
    assert f"{folder}/user.f90.o" not in found[f"{folder}/used.f90.o"]


def test_a_plain_makefile_is_estimated_from_its_link_lines(bt):
    space = Workspace(bt.folder)
    space.write(
        {
            "Makefile": "CC = buildtrend-launch cc\napp: main.o libu.a\n"
            "\t$(CC) main.o -L. -lu -o $@\nlibu.a: u.o\n\tbuildtrend-launch ar rc $@ u.o\n",
            "main.c": "int u(void);\nint main(void) { return u(); }\n",
            "u.c": "int u(void) { return 0; }\n",
        }
    )
    space.run("make")
    bt.run("import", space.log)
    took = {row["key"]: row["seconds"] for row in bt.view("commands")}
    one, many = bt.view("simulate", jobs=[1, 8])
    assert one["basis"] == "estimated"
    assert one["seconds"] == pytest.approx(bt.view("builds")[0]["seconds"], abs=0.01)
    assert many["seconds"] >= took["u.o"] + took["libu.a"] + took["app"] - 0.001
