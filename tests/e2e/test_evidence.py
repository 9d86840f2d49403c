"""What real builds record besides times, as `import` sends it."""

import os
import shutil
import time

import pytest
from harness import ROOT
from launching import LAUNCH, Workspace
from sent_evidence import sent_by_import

MODULE = [
    f"-DCMAKE_PROJECT_INCLUDE={ROOT}/cmake/BuildTrend.cmake",
    f"-DBUILDTREND_LAUNCHER={LAUNCH}",
]
C_FILES = {
    "a.c": '// #include "no.h"\n#include "util.h"\nint a;\n',
    "b.c": "int b;\n",
    "inc/util.h": "/* one\n#include <no.h> */\n#include <stddef.h>\n",
}
MAKEFILE = "all: a.o b.o\n%.o: %.c\n\t$(CC) $(CFLAGS) -Iinc -c $< -o $@\n"
PLAIN = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\ninclude_directories(inc)\n"
EVERYTHING = {
    **C_FILES,
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(p C Fortran)
include_directories(inc)
add_library(plain OBJECT a.c twins.c)
add_subdirectory("sub dir")
add_library(precompiled OBJECT b.c)
target_precompile_headers(precompiled PRIVATE inc/util.h)
add_library(unity OBJECT one.c two.c)
set_target_properties(unity PROPERTIES UNITY_BUILD ON)
add_library(fortran OBJECT maker.f90 user.F90)
file(WRITE ${CMAKE_BINARY_DIR}/config.h "#define TOP \\"${CMAKE_SOURCE_DIR}\\"\\n")
target_compile_definitions(plain PRIVATE "MADE=<${CMAKE_BINARY_DIR}/config.h>")
""",
    "config.h": "int own;\n",
    "twins.c": '#include "config.h"\n#include MADE\n',
    "sub dir/CMakeLists.txt": "add_library(below OBJECT below.c)\n",
    "sub dir/below.c": '#include "../inc/util.h"\n',
    "one.c": "int one;\n",
    "two.c": '#include "util.h"\n',
    "maker.f90": "module maker\ninclude 'k.inc'\nend module\nsubroutine s\nuse maker\nend\n",
    "user.F90": '#include "d.h"\nsubroutine user\n! use none\n  USE Maker, only: k\nend\n',
    "inc/k.inc": "integer :: k\n",
    "inc/d.h": "#define D 1\n",
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture
def work(tmp_path):
    folder = tmp_path / "checkout"
    folder.mkdir()
    return Workspace(folder)


def cmake(work, generator, *options):
    work.env.pop("BUILDTREND_LOG", None)
    work.run("cmake", "-B", "build", "-G", generator, *options)
    work.run("cmake", "--build", "build", "-j", "2")
    return work.folder / "build"


def make(work, compiler="gcc", flags="-MD", *options):
    if not (work.folder / "Makefile").exists():
        work.write({**C_FILES, "Makefile": MAKEFILE})
    work.run("make", f"CC=buildtrend-launch {compiler}", f"CFLAGS={flags}", *options)
    return work.log


def let_the_file_clock_tick(folder, ticks_ms=0):
    """Waits until a new file would have a later time than any that was written before."""
    probe, since_ns = folder / "tick", time.time_ns() + (ticks_ms + 1) * 10**6
    while not probe.exists() or probe.stat().st_ctime_ns <= since_ns:
        probe.touch()


@needs("gfortran")
@pytest.mark.parametrize(
    ("generator", "options", "compiler"),
    [
        ("Ninja", MODULE, "gcc"),
        ("Ninja", [], "gcc"),
        ("Unix Makefiles", MODULE, "gcc"),
        pytest.param("Ninja", MODULE, "clang", marks=needs("clang")),
    ],
    ids=["ninja", "no launcher", "make", "clang"],
)
def test_cmake(bt, work, generator, options, compiler):
    work.write(EVERYTHING)
    sent = sent_by_import(bt, cmake(work, generator, *options, f"-DCMAKE_C_COMPILER={compiler}"))
    assert len(sent.said.splitlines()) == 2, sent.said
    assert not sent.unknown()
    assert sent.own_inputs("/a.c") == {"a.c", "inc/util.h"}
    assert any(path.endswith("/stddef.h") for path in sent.of("/a.c").inputs)
    assert sent.own_inputs("twins.c") == {"twins.c", "config.h", "<build>/config.h"}
    assert sent.own_inputs("sub dir/") == {"sub dir/below.c", "inc/util.h"}
    assert sent.own_inputs("/b.c") >= {"b.c", "inc/util.h"}
    assert sent.own_inputs("unity_0") >= {"one.c", "two.c", "inc/util.h"}
    assert sent.own_inputs("maker.f90") == {"maker.f90", "inc/k.inc"}
    assert sent.own_inputs("user.F90") == {"user.F90", "inc/d.h", "maker.mod"}
    assert sent.files["a.c"][1:] == (len(C_FILES["a.c"]), [('"util.h"', 2)])
    assert sent.files["inc/util.h"].includes == [("<stddef.h>", 3)]
    assert sent.files["user.F90"].includes == [('"d.h"', 1), ("maker", 4)]
    assert not any(b"checkout" in repr(file).encode() for file in sent.files.items())
    assert sent.machine.cpu_model and sent.machine.memory > 0
    assert compiler in sent.of("/a.c").compiler.name
    version = work.run(compiler, "-dumpversion").stdout.strip()
    assert version in sent.of("/a.c").compiler.version
    if options:
        assert sent.of("/a.c").cache == "unused"
        assert sent.machine.job_slots == 2


@needs("gfortran")
def test_another_checkout_has_the_same_evidence(bt, tmp_path):
    sent = []
    for name in ("first", "the/second"):
        work = Workspace(tmp_path / name)
        work.write(EVERYTHING)
        sent.append(sent_by_import(bt, cmake(work, "Ninja", *MODULE)))
    assert (sent[0].compiles, sent[0].files) == (sent[1].compiles, sent[1].files)


@needs("meson")
@pytest.mark.parametrize("compiler", ["buildtrend-launch gcc", "gcc"])
def test_meson(bt, work, compiler):
    library = "static_library('l', 'a.c', 'b.c', include_directories: 'inc', c_pch: 'pch/p.h')"
    work.write({**C_FILES, "pch/p.h": "int p();\n", "meson.build": f"project('p', 'c')\n{library}"})
    work.env["CC"] = compiler
    work.run("meson", "setup", "build")
    work.run("ninja", "-C", "build")
    sent = sent_by_import(bt, work.log if " " in compiler else work.folder / "build")
    assert sent.own_inputs("a.c") == {"a.c", "inc/util.h", "pch/p.h"}
    assert not sent.unknown()


@pytest.mark.parametrize("flags", ["-MD", "-MMD -MP", "-MD -MF same.d", "-Wp,-MMD,$@.dep"])
def test_make(bt, work, flags):
    log = make(work, "cc", flags)
    work.run("sh", "-c", "rm -f *.o *.d *.dep")
    sent = sent_by_import(bt, log)
    assert (sent.own_inputs("a.o"), sent.own_inputs("b.o")) == ({"a.c", "inc/util.h"}, {"b.c"})
    assert not sent.unknown()
    assert sent.of("a.o").compiler.name == os.path.basename(os.path.realpath(shutil.which("cc")))
    assert sent.machine.job_slots == 1


def test_no_depfile_is_told_once(bt, work):
    sent = sent_by_import(bt, make(work, flags=""))
    assert sent.said.count("-MD") == 1 and "2 compiles wrote no depfile" in sent.said
    assert sent.of("a.o").compiler and not sent.of("a.o").inputs


def test_page_faults_and_usable_cores(bt, work):
    work.write(C_FILES)
    one_core = {min(os.sched_getaffinity(0))}
    work.launch("gcc", "-c", "b.c", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert sent_by_import(bt, work.log).machine[1:3] == (1, None)
    bt.run("import", work.log)
    assert bt.sql("SELECT page_faults FROM commands") == [(work.records()[0]["page_faults"],)]


def test_a_rebuild_at_once(bt, work):
    first = sent_by_import(bt, make(work))
    work.write({"inc/util.h": "#include <stdio.h>\n"})
    (work.folder / "a.o").unlink()
    second = sent_by_import(bt, make(work))
    assert list(second.compiles) == ["a.o"] and not second.unknown()
    assert second.files["inc/util.h"].hash != first.files["inc/util.h"].hash
    assert second.files["a.c"] == first.files["a.c"]


@pytest.mark.parametrize("options", [MODULE, []], ids=["launcher", "no launcher"])
def test_files_that_changed_after_the_build(bt, work, options):
    work.write({**C_FILES, "old.h": "", "CMakeLists.txt": PLAIN + "add_library(l a.c b.c)"})
    build = cmake(work, "Ninja", *options)
    (work.folder / "old.h").rename(work.folder / "inc/util.h")  # which keeps its older mtime
    (work.folder / "b.c").unlink()
    sent = sent_by_import(bt, build)
    assert sent.unknown() == {"inc/util.h", "b.c"}
    assert "The content of 2 input files" in sent.said

    work.write({"b.c": ""})
    work.run("ninja", "-C", "build")
    assert not sent_by_import(bt, build).unknown()


@pytest.mark.parametrize("options", [MODULE, []], ids=["launcher", "no launcher"])
def test_a_folder_that_is_moved_or_copied(bt, work, options):
    work.write({**C_FILES, "CMakeLists.txt": PLAIN + "add_library(l a.c b.c)"})
    original = sent_by_import(bt, cmake(work, "Ninja", *options))
    let_the_file_clock_tick(bt.folder, 50)
    shutil.copytree(work.folder, bt.folder / "copy")
    (bt.folder / "copy/a.c").write_text("another")
    assert sent_by_import(bt, "copy/build").files == original.files

    work.folder.rename(bt.folder / "moved")
    moved = sent_by_import(bt, "moved/build")
    assert (moved.compiles, moved.files) == (original.compiles, original.files)
    copied = sent_by_import(bt, "copy/build")
    assert copied.of("a.c").inputs == original.of("a.c").inputs
    assert copied.unknown() >= {"a.c", "b.c", "inc/util.h"} and "not recorded" in copied.said


def test_a_build_of_another_host(bt, work):
    for record in make(work).glob("*.json"):
        record.write_text(record.read_text().replace('"host": "', '"host": "not-'))
    sent = sent_by_import(bt, work.log)
    assert sent.unknown() == set(sent.files) and "made elsewhere" in sent.said


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"# 2" + b[3:], lambda b: b""])
def test_a_damaged_depfile_costs_no_times(bt, work, damage):
    for copy in make(work).glob("evidence/*.d"):
        copy.write_bytes(damage(copy.read_bytes()))
    assert not sent_by_import(bt, work.log).files
    assert "The inputs of 2 compiles are not recorded" in bt.run("import", work.log).stderr
    assert len(bt.view("commands")) == 2


def test_ninjas_entries_must_be_whole_and_of_the_same_run(bt, work):
    rule = "rule cc\n command = gcc -MD -MF $out.d -Iinc -c $in -o $out\n depfile = $out.d\n"
    work.write({**C_FILES, "build.ninja": rule + " deps = gcc\nbuild a.o: cc a.c\n"})
    work.run("ninja")
    deps = work.folder / ".ninja_deps"
    old = deps.read_bytes()
    assert sent_by_import(bt, work.folder).own_inputs("a.o") == {"a.c", "inc/util.h"}
    for size in (0, 20, len(old) - 4):
        deps.write_bytes(old[:size])
        sent = sent_by_import(bt, work.folder)
        assert not sent.files and ".ninja_deps: it " in sent.said and "-MD" not in sent.said
    let_the_file_clock_tick(bt.folder, 300)
    work.run("ninja")
    deps.write_bytes(old)
    sent = sent_by_import(bt, work.folder)
    assert not sent.files and "from another run" in sent.said


def test_the_compiler_is_asked_once_a_build_and_never_by_an_import(bt, work):
    script = '#!/bin/sh\n[ "$1" = --version ] && echo >> asked && exec echo v1\nexec gcc "$@"\n'
    work.write({"bin/mycc": script})
    first = sent_by_import(bt, make(work, "bin/mycc", "-MD", "-j2")).of("a.o")
    assert (first.compiler[:2], first.cache) == (("mycc", "v1"), None)
    assert (work.folder / "asked").read_text() == "\n"
    work.write({"bin/mycc": script + "# patched\n"})
    second = sent_by_import(bt, make(work, "bin/mycc", "-MD", "-B")).of("a.o")
    assert second.compiler.hash != first.compiler.hash


def test_wrappers(bt, work):
    passing = '#!/bin/sh\nexec "$@"\n'
    mpi = '#!/bin/sh\n[ "$1" = -show ] && exec echo gcc -lmpi\nexec gcc "$@"\n'
    work.write(
        {"bin/sccache": passing, "bin/distcc": passing, "bin/own": passing, "bin/mpicc": mpi}
    )
    real = sent_by_import(bt, make(work)).of("a.o").compiler
    for line, cache in {
        "bin/sccache gcc": None,
        "bin/distcc cc": "unused",
        "bin/own gcc": None,
        "env A=b gcc": "unused",
        "bin/mpicc": None,
    }.items():
        assert sent_by_import(bt, make(work, line, "-MD", "-B")).of("a.o")[1:] == (real, cache)


@needs("ccache")
@pytest.mark.parametrize("masquerades", [False, True])
def test_ccache(bt, tmp_path, masquerades):
    users_log, sent = tmp_path / "stats", []
    (tmp_path / "links").mkdir()
    (tmp_path / "links/gcc").symlink_to(shutil.which("ccache"))
    (tmp_path / "ccache.conf").write_text(f"stats_log = {users_log}\n" if masquerades else "")
    for name in ("first", "second"):
        work = Workspace(tmp_path / name)
        work.write({**C_FILES, "Makefile": MAKEFILE.replace("-Iinc", f"-I{work.folder}/inc")})
        (work.folder / "b.c").write_text(f"int {name};\n")
        work.env |= {"CCACHE_DIR": str(tmp_path), "CCACHE_BASEDIR": str(work.folder)}
        if masquerades:
            work.env["PATH"] = f"{tmp_path}/links:{work.env['PATH']}"
        else:
            work.env["CCACHE_STATSLOG"] = str(users_log)
        sent.append(sent_by_import(bt, make(work, "gcc" if masquerades else "ccache gcc")))
    assert [[each.of(key).cache for key in ("a.o", "b.o")] for each in sent] == [
        ["miss", "miss"],
        ["hit", "miss"],
    ]
    assert sent[0].of("a.o")[:2] == sent[1].of("a.o")[:2]
    assert "gcc" in sent[1].of("a.o").compiler.name
    assert users_log.read_text().count("\ncache_miss\n") == 3
    assert not list(work.log.glob("evidence/*.stats"))

    work.env["CCACHE_DISABLE"] = "1"
    disabled = sent_by_import(bt, make(work, "ccache gcc", "-MD", "-B"))
    assert disabled.of("a.o").cache in ("unused", None)


def test_a_server_reads_no_file_for_an_upload(bt, work, server):
    records = b"".join(path.read_bytes() for path in make(work).glob("*.json"))
    server.request("POST", "/api/import", records)
    assert {kind for (kind,) in bt.sql("SELECT kind FROM evidence_items")} == {3}  # a compiler


def test_a_server_stores_what_is_sent(bt, work, server):
    (stream,) = sent_by_import(bt, make(work)).streams
    server.request("POST", "/api/import", stream)
    assert bt.sql("SELECT job_slots FROM evidence_summaries") == [(1,)]
    paths = bt.sql("SELECT count(*) FROM evidence_items WHERE kind = 0")
    assert paths == [(len(sent_by_import(bt, work.log).files),)]


CTEST4 = os.environ.get("BUILDTREND_CTEST4")


@pytest.mark.skipif(not CTEST4, reason="needs BUILDTREND_CTEST4")
@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("generator", "import_first"), [("Ninja", True), ("Unix Makefiles", False)]
)
def test_it_joins_the_build_that_ctest_submits(bt, work, server, generator, import_first):
    start = f"""
        set(CTEST_SOURCE_DIRECTORY "{work.folder}")
        set(CTEST_BINARY_DIRECTORY "{work.folder}/build")
        set(CTEST_CMAKE_GENERATOR "{generator}")
        set(CTEST_SUBMIT_URL "{server.url}/submit.php?project=Demo")
    """
    work.write(
        {
            **C_FILES,
            "CMakeLists.txt": PLAIN + "add_library(l a.c)\nadd_subdirectory(sub)",
            "sub/CMakeLists.txt": "add_library(m ../b.c)",
            "build.cmake": f"""{start}ctest_start(Experimental)
                ctest_configure(OPTIONS "{";".join(MODULE)}")
                ctest_build()""",
            "submit.cmake": f"{start}ctest_start(APPEND)\nctest_submit()",
        }
    )
    del work.env["BUILDTREND_LOG"]
    work.env["CTEST_USE_INSTRUMENTATION"] = "1"
    work.run(CTEST4, "-S", "build.cmake")
    if not import_first:
        work.run(CTEST4, "-S", "submit.cmake")
    bt.run("import", work.folder / "build", db=server.url, project="Demo")
    if import_first:
        work.run(CTEST4, "-S", "submit.cmake")

    assert len(server.view("builds")) == 1
    compiles = server.view("commands", kind="compile")
    assert [row["cpu_seconds"] > 0 for row in compiles] == [True] * 2
    assert bt.sql("SELECT count(*) FROM commands WHERE page_faults > 0") == [(2,)]
    assert bt.sql("SELECT count(*) FROM evidence_items WHERE kind = 2") == [(2,)]  # sets
    sent = sent_by_import(bt, work.folder / "build")
    assert set(sent.compiles) == {row["key"] for row in compiles}
    assert (sent.own_inputs("b.c"), sent.unknown()) == ({"b.c"}, set())
