"""`prove` on real compilers. The recorded times are scaled up, so that small builds get advice."""

import hashlib
import json
import os
import shutil
import signal
import subprocess

import pytest
from harness import BINARY, ROOT
from launching import LAUNCH, Workspace

NEEDS_CLANG = pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
COMPILERS = ["gcc", pytest.param("clang", marks=NEEDS_CLANG)]
GCC_AND_IN_FULL_CLANG = ["gcc", pytest.param("clang", marks=[NEEDS_CLANG, pytest.mark.full])]
SLOW = 10  # a `cost` far above the noise in a compile's CPU time


def heavy(name, text="", cost=0):
    """Large, and slow to preprocess, yet quick to load precompiled."""
    macros = f"#define A {'+'.join('1' * 100)}\n#define B {'+'.join('A' * 100)}\n"
    slow = "#if B+B+B+B+B\n#endif\n" * cost
    return f"#pragma once\n// {'x' * 100_000}\n{macros}{slow}struct {name}0 {{ int a; }};\n{text}\n"


@pytest.fixture
def work(tmp_path):
    work = Workspace(tmp_path / "check out")
    work.build = work.folder / "build"
    work.build.mkdir(parents=True)
    (work.folder / ".git").mkdir()
    work.scratch = tmp_path / "scratch"
    work.scratch.mkdir()
    work.patch = tmp_path / "patch.diff"
    work.log = work.build / "buildtrend-log"
    work.env.update(BUILDTREND_LOG=str(work.log), TMPDIR=str(work.scratch))
    return work


def scale_times(work):
    """A compile that reads a heavy header takes 10 s."""
    for path in sorted(work.log.glob("[0-9]*.json")):
        record = json.loads(path.read_text())
        is_heavy = not record["source"].endswith(("light.c", "other.cpp"))
        path.write_text(json.dumps({**record, "cpu_us": 10_000_000 if is_heavy else 100_000}))


def compile_all(work, command, *sources):
    for source in sources:
        name = source.replace("/", "-")
        work.launch(*command, "-MD", "-c", f"../{source}", "-o", f"{name}.o", cwd=work.build)
    scale_times(work)


def cmake(work, *options):
    module = f"-DCMAKE_PROJECT_INCLUDE={ROOT}/cmake/BuildTrend.cmake"
    known = [f"-DCMAKE_{language}_COMPILER_FORCED=ON" for language in ("C", "CXX")]
    launcher = f"-DBUILDTREND_LAUNCHER={LAUNCH}"
    work.run("cmake", "-B", "build", "-GNinja", module, launcher, *known, *options)
    work.run("ninja", "-C", "build")
    scale_times(work)


def contents(folder):
    return {
        path: (
            path.lstat().st_mtime_ns,
            path.is_file() and hashlib.sha1(path.read_bytes()).digest(),
        )
        for path in [folder, *folder.rglob("*")]
    }


def prove(work):
    """The rows by the file to edit or the target. Nothing may be touched or left behind."""
    before = contents(work.folder)
    done = work.run(BINARY, "prove", "--format=json", "--limit=30", "--patch", work.patch, "build")
    assert contents(work.folder) == before
    assert list(work.scratch.iterdir()) == []
    rows = json.loads(done.stdout)
    assert not rows or "Trying 1 of " in done.stderr
    return {row["key" if row["kind"] == "pch" else "file"]: row for row in rows}


def case(name, header, sources, ending="c", extra="", cost=0):
    """A header that includes a heavy one, and sources that include the first."""
    return {
        f"inc/heavy_{name}.h": heavy(name, extra, cost),
        f"inc/{name}.h": f'#pragma once\n#include "heavy_{name}.h"\n{header}',
        **{f"{name}{i}.{ending}": f'#include "{name}.h"\n{text}' for i, text in enumerate(sources)},
    }


def build_cases(work, command, files):
    work.write({**files, "light.c": "int light;\n"})
    sources = [name for name in files if name.endswith((".c", ".cpp"))]
    compile_all(work, [*command, "-I../inc"], "light.c", *sources)


def test_an_include_is_removed_or_moved_and_the_patch_builds(work):
    user = "int f(void) { return __LINE__ + moved(1.5); }\nconst char *file = __FILE__;"
    files = case("moved", "", [user, "int b = __LINE__;\n"], extra="int moved(double);", cost=SLOW)
    files["inc/moved.h"] = '#pragma once\r\n#include "heavy_moved.h"'
    files["moved0.c"] = files["moved0.c"].replace("\n", "\r\n")
    files |= case("needed", "extern struct needed0 all[2];\n", ["int a;\n", "int b;\n"])
    asks = "#ifndef ASKED\n#error where is it?\n#endif\n"
    files |= case("asks", asks, ["int a;\n", "int b;\n"], extra="#define ASKED")
    (work.build / "flags.rsp").write_text(f'-O2 -g "-I{work.folder}/inc" -save-temps')
    writing = ["-gsplit-dwarf", "--coverage", "-fstack-usage", "-fopt-info-all=notes.txt"]
    build_cases(work, ["gcc", "@flags.rsp", *writing], files)

    rows = prove(work)
    moved, needed = rows["inc/moved.h"], rows["inc/needed.h"]
    assert (moved["builds"], moved["holds"], moved["basis"]) == (True, True, "measured"), moved
    assert (moved["commands"], moved["moves"]) == (2, 1)
    assert 0 < moved["saves_cpu_seconds"] < moved["estimated_cpu_seconds"]
    assert (needed["builds"], needed["holds"], needed["saves_cpu_seconds"]) == (False, False, None)
    assert "inc/needed.h:3:" in needed["result"] and "error: " in needed["result"]
    assert rows["inc/asks.h"]["result"].endswith("where is it?")

    work.run("patch", "--binary", "-p1", "-i", work.patch)
    assert (work.folder / "inc/moved.h").read_bytes() == b"#pragma once\r\n"
    moved_to = (work.folder / "moved0.c").read_bytes()
    assert moved_to.startswith(b'#include "moved.h"\r\n#include "heavy_moved.h"\r\nint f')
    work.run("gcc", "-Werror", "-Iinc", "-fsyntax-only", "moved0.c", "moved1.c", "needed0.c")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_removal_that_changes_the_code_does_not_hold(work, compiler):
    choice = '#ifdef HAVE_X\n#define NAME "x"\n#else\n#define NAME "y"\n#endif\n'
    names = 'const char *x() { return "x"; }\nconst char *y() { return "y"; }\n'
    special = case("special", "", ["int f() { return T<int>::n; }"], "cpp")
    special["inc/heavy_special.h"] += "template <> struct T<int> { enum { n = 2 }; };\n"
    special["inc/special.h"] = "template <class> struct T { enum { n = 1 }; };\n"
    special["inc/special.h"] += '#include "heavy_special.h"\n'
    macro = names + "const char *f() { return NAME; }"
    files = {
        **case("macro", choice, [macro], "cpp", "#define HAVE_X"),
        **case("starts", "", [""], "cpp", "int enrol(); static int enrolled = enrol();"),
        **case("defines", "", [""], "c", "int table[] = {1, 2};"),
        **special,
    }
    build_cases(work, [compiler, "-O1", *["-MJ", "entry"] * (compiler == "clang")], files)

    rows = prove(work)
    for name in ("macro", "special", "starts", "defines"):
        row = rows[f"inc/{name}.h"]
        assert (row["builds"], row["holds"]) == (True, False), row
        assert "changes the code" in row["result"]
    assert "`table`" in rows["inc/defines.h"]["result"]
    assert "inc/" not in work.patch.read_text()


@pytest.mark.full
@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_initialiser_of_iostream_is_no_change_of_the_code(work, compiler):
    source = 'int g(); int f() { try { return [] { return g(); }(); } catch (int) { throw "x"; } }'
    build_cases(work, [compiler], case("streams", "", [source], "cpp", "#include <iostream>"))
    assert prove(work)["inc/streams.h"]["holds"] is True


def test_a_source_that_the_last_build_did_not_compile_is_checked_too(work):
    work.write({"old.c": '#include "some.h"\n#ifdef HAVE_X\nint x;\n#endif\n'})
    build_cases(work, ["gcc"], case("some", "", ["", ""], extra="#define HAVE_X"))
    entry = {"directory": str(work.build), "file": "../old.c", "command": "cc -I../inc -c ../old.c"}
    (work.build / "compile_commands.json").write_text(json.dumps([entry]))
    assert "changes the code of `old.c`" in prove(work)["inc/some.h"]["result"]


def test_a_file_that_is_broken_already_is_not_blamed_on_the_advice(work):
    files = case("broken", "", ["int a = N;\n", "int b;\n"])
    work.write({"build/flags.rsp": "-DN=1"})
    build_cases(work, ["gcc", "@flags.rsp"], files)
    work.write({"build/flags.rsp": ""})
    row = prove(work)["inc/broken.h"]
    assert (row["builds"], row["holds"]) == (None, None)
    assert "`broken0.c` does not compile even without the change" in row["result"]


def test_a_masked_line_is_not_run_but_the_compilation_database_has_it_whole(work):
    command = ["gcc", "-DAPI_TOKEN=ghp_0123456789abcdefghijklmnopqrstuvwxyz"]
    build_cases(work, command, case("secret", "", ["int a;\n", "int b;\n"]))
    row = prove(work)["inc/secret.h"]
    assert row["builds"] is None and "masked credential" in row["result"]

    entries = [
        {
            "directory": str(work.build),
            "file": f"../{name}",
            "arguments": [*command, "-I../inc", "-c", f"../{name}", "-o", f"{name}.o"],
        }
        for name in ("secret0.c", "secret1.c")
    ]
    (work.build / "compile_commands.json").write_text(json.dumps(entries))
    assert prove(work)["inc/secret.h"]["builds"] is True


@pytest.mark.skipif(not shutil.which("ccache"), reason="needs ccache")
def test_caches_are_bypassed(work):
    (work.folder / "bin").mkdir()
    (work.folder / "bin/gcc").symlink_to(shutil.which("ccache"))
    work.env["PATH"] = f"{work.folder}/bin:{work.env['PATH']}"
    work.env["CCACHE_DIR"] = str(work.folder / "cache")
    files = case("cached", "", ["int a;\n", "int b;\n"], cost=SLOW)
    work.write(files)
    for path in work.folder.rglob("*.[ch]"):
        os.utime(path, (1e9, 1e9))
    work.write({"light.c": "int light;\n"})
    compile_all(work, ["ccache", "gcc", "-I../inc"], "light.c", "cached0.c")
    compile_all(work, ["gcc", "-I../inc"], "cached1.c")
    assert prove(work)["inc/cached.h"]["holds"] is True

    shutil.rmtree(work.log)
    for name in ("cached0.c", "cached1.c"):
        command = ["gcc", "-I../inc", "-MD", "-c", f"../{name}", "-o", f"{name}.o"]
        work.launch(*command, cwd=work.build)
    assert "2 of 2 compiles were cache hits" in work.run(BINARY, "prove", "build").stderr


@pytest.mark.parametrize("compiler", GCC_AND_IN_FULL_CLANG)
def test_a_precompiled_header_goes_into_the_list_of_its_target(work, compiler):
    sources = {f"lib/s{i}.c": f"#include <heavy.h>\nstruct h0 s{i};\n" for i in range(5)}
    work.write(
        {
            **sources,
            "../system/heavy.h": heavy("h", cost=SLOW),
            "lib/other.cpp": "int other;\n",
            "light.c": "int light;\n",
            "lib/CMakeLists.txt": "file(GLOB all *.c)\n"
            "add_library(lib OBJECT ${all} # )\n other.cpp)",
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C CXX)\n"
            "include_directories(../system)\nadd_subdirectory(lib)\n"
            "add_library(light OBJECT light.c)\n",
        }
    )
    cmake(work, f"-DCMAKE_C_COMPILER={compiler}")
    row = prove(work)["lib"]
    assert (row["builds"], row["holds"], row["commands"]) == (True, True, 5), row

    (work.folder / ".git").rmdir()
    work.run("git", "apply", work.patch)
    assert (
        (work.folder / "lib/CMakeLists.txt")
        .read_text()
        .endswith(
            " other.cpp)\ntarget_precompile_headers(lib PRIVATE\n"
            '  "$<$<COMPILE_LANGUAGE:C>:<heavy.h$<ANGLE-R>>")\n'
        )
    )
    assert "cmake_pch.h." in work.run("ninja", "-C", "build").stdout


@pytest.mark.parametrize("compiler", GCC_AND_IN_FULL_CLANG)
def test_generated_headers_unity_files_and_a_header_that_is_precompiled_already(work, compiler):
    files = case("old", '#include "made.h"\n', [f"int a{i} = MADE;\n" for i in range(4)], cost=SLOW)
    work.write(
        {
            **files,
            "light.c": "int light;\n",
            "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(p C)
file(WRITE "${CMAKE_BINARY_DIR}/made.h" "#define MADE 1\\n")
include_directories(SYSTEM inc "${CMAKE_BINARY_DIR}")
add_library(plain OBJECT old0.c light.c)
add_library(unity OBJECT old1.c old2.c)
set_target_properties(unity PROPERTIES UNITY_BUILD ON)
add_library(precompiled OBJECT old3.c)
target_precompile_headers(precompiled PRIVATE inc/old.h)
""",
        }
    )
    cmake(work, f"-DCMAKE_C_COMPILER={compiler}")
    row = prove(work)["inc/old.h"]
    assert (row["builds"], row["holds"], row["commands"]) == (True, True, 4), row


def test_changes_that_hold_only_apart_are_not_both_in_the_patch(work):
    files = case("one", "", [""], extra="#define HAVE_X", cost=SLOW)
    files |= case("two", "", [""], extra="#define HAVE_X", cost=SLOW)
    files["both.c"] = '#include "one.h"\n#include "two.h"\n#ifdef HAVE_X\nint x;\n#endif\n'
    build_cases(work, ["gcc"], files)
    rows = prove(work)
    pair = [rows["inc/one.h"], rows["inc/two.h"]]
    assert [row["holds"] for row in pair] == [True, True]
    assert sum("The patch lacks it" in row["result"] for row in pair) == 1
    assert work.patch.read_text().count('-#include "heavy_') == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_compilers_and_removes_the_scratch(work, tmp_path, number):
    work.write({"bin/cc": '#!/bin/sh\nexec gcc "$@"\n'})
    build_cases(work, [work.folder / "bin/cc"], case("slow", "", ["int a;\n", "int b;\n"]))
    os.mkfifo(tmp_path / "pipe")
    work.write({"bin/cc": f"#!/bin/sh\n(echo started; sleep 100) >'{tmp_path}/pipe'; true\n"})
    with work.start(
        *(BINARY, "prove", "--patch", work.patch, "build"),
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        with (tmp_path / "pipe").open() as pipe:
            assert pipe.readline() == "started\n"
            process.send_signal(number)
            assert pipe.read() == ""  # the compiler's own child is gone too
        assert process.wait(timeout=60) == -number
    assert list(work.scratch.iterdir()) == [] and not work.patch.exists()


def test_command_lines_are_never_taken_from_a_pack_or_a_store(work):
    build_cases(work, ["gcc"], case("packed", "", ["int a;\n", "int b;\n"]))
    (work.folder / "packs").mkdir()
    work.run(BINARY, "pack", "--out", "packs/b.pack", "build")
    for given in ("packs/b.pack", "postgresql:///buildtrend"):
        assert "never runs" in work.run(BINARY, "prove", given, status=2).stderr
    assert "has no command lines" in work.run(BINARY, "prove", "packs", status=1).stderr
