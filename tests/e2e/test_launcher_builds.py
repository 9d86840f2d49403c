"""buildtrend-launch and BuildTrend.cmake in real builds."""

import shutil

import pytest
from harness import BINARY, ROOT
from launching import LAUNCH, MIB, Workspace

MODULE = ROOT / "cmake" / "BuildTrend.cmake"
SWITCH_ON = [f"-DCMAKE_PROJECT_INCLUDE={MODULE}", f"-DBUILDTREND_LAUNCHER={LAUNCH}"]
PROJECT = """cmake_minimum_required(VERSION 3.5)
project(sample C)
{extra}
include(CheckCSourceCompiles)
check_c_source_compiles("not C" COMPILES)
add_subdirectory(lib)
add_executable(app main.c)
target_link_libraries(app one)
set_target_properties(app PROPERTIES OUTPUT_NAME renamed LABELS "tools;a \\"b\\" \\\\c")
"""
LIBRARY = """project(nested C)
add_library(one SHARED one.c)
set_directory_properties(PROPERTIES LABELS core)
"""
COMMANDS = [
    ("CMakeFiles/app.dir/main.c.o", "compile", "app"),
    ("lib/CMakeFiles/one.dir/one.c.o", "compile", "one"),
    ("lib/libone.so", "link", "one"),
    ("renamed", "link", "app"),
]
TARGETS = {"app": ("EXECUTABLE", {"tools", 'a "b" \\c'}), "one": ("SHARED_LIBRARY", {"core"})}


@pytest.fixture
def space(tmp_path):
    made = Workspace(tmp_path)
    made.write(
        {
            "src/main.c": "int one(void); int main(void) { return one() - 1; }",
            "src/lib/one.c": "int one(void) { return 1; }",
            "src/lib/CMakeLists.txt": LIBRARY,
        }
    )
    return made


def cmake_build(space, *options, extra="", generator="Ninja", folder="build"):
    space.write({"src/CMakeLists.txt": PROJECT.format(extra=extra)})
    done = space.run("cmake", "-S", "src", "-B", folder, "-G", generator, *options)
    space.run("cmake", "--build", folder)
    space.run(f"{folder}/renamed")
    return done


def commands(bt):
    rows = bt.view("commands")
    assert all(row["peak_rss"] > MIB and row["outputs"][0]["size"] > 0 for row in rows)
    return sorted((row["key"], row["kind"], row["target"]) for row in rows)


def targets(bt):
    return {row["name"]: (row["cmake_type"], set(row["labels"])) for row in bt.view("targets")}


def test_as_cmakes_launchers(space, bt):
    cmake_build(
        space, f"-DCMAKE_C_COMPILER_LAUNCHER={LAUNCH}", f"-DCMAKE_C_LINKER_LAUNCHER={LAUNCH}"
    )
    bt.run("import", space.log)
    assert commands(bt) == COMMANDS


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_module_needs_no_variable(space, bt, generator):
    del space.env["BUILDTREND_LOG"]
    cmake_build(space, *SWITCH_ON, generator=generator, folder="my build")
    assert len(list((space.folder / "my build" / "buildtrend-log").glob("*.json"))) == len(COMMANDS)
    bt.run("import", "my build")
    assert commands(bt) == COMMANDS
    assert targets(bt) == TARGETS


def test_a_log_elsewhere_imports_alone(space, bt):
    (space.folder / "real").mkdir()
    (space.folder / "link").symlink_to("real")
    space.env["CMAKE_NINJA_FORCE_RESPONSE_FILE"] = "1"
    cmake_build(space, *SWITCH_ON, folder=space.folder / "link" / "build")
    assert all(any(word[0] == "@" for word in each["arguments"]) for each in space.records())
    bt.run("import", space.log)
    assert commands(bt) == COMMANDS
    assert targets(bt) == TARGETS


def test_the_installed_module_finds_the_launcher(space):
    space.run("cmake", "--install", BINARY.parent, "--prefix", space.folder / "prefix")
    space.env["PATH"] = space.env["PATH"].partition(":")[2]
    modules = space.folder / "prefix" / "share" / "buildtrend"
    cmake_build(space, f"-DCMAKE_MODULE_PATH={modules}", extra="include(BuildTrend)")
    assert len(space.records()) == len(COMMANDS)


@pytest.mark.parametrize(
    "setting",
    [
        "set(CMAKE_C_COMPILER_LAUNCHER ccache)",
        "set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)",
    ],
)
def test_ccache_stays_behind_it(space, setting):
    space.env["CCACHE_DIR"] = str(space.folder / "cache")
    cmake_build(space, *SWITCH_ON, extra=setting)
    space.run("cmake", "--build", "build", "--clean-first")
    compiles = [each for each in space.records() if each["kind"] == "compile"]
    assert [each["arguments"][0] for each in compiles] == ["ccache"] * 4
    assert "direct_cache_hit\t2\n" in space.run("ccache", "--print-stats").stdout


@pytest.mark.parametrize(
    ("option", "warns"),
    [("-DBUILDTREND_LAUNCHER=/absent", True), ("-DBUILDTREND_ENABLE=OFF", False)],
)
def test_the_project_builds_without_it(space, option, warns):
    assert ("was not found" in cmake_build(space, *SWITCH_ON, option).stderr) == warns
    assert space.records() == []


def test_cxx_and_fortran(space):
    project = "cmake_minimum_required(VERSION 3.21)\nproject(mixed CXX Fortran)\n"
    space.write(
        {
            "src/CMakeLists.txt": project + "add_library(mixed SHARED a.cpp m.f90)",
            "src/a.cpp": "int a;",
            "src/m.f90": "module m\ninteger :: i\nend module\n",
        }
    )
    space.run("cmake", "-S", "src", "-B", "build", "-G", "Ninja", *SWITCH_ON)
    space.run("cmake", "--build", "build")
    languages = {each["outputs"][0]["name"]: each.get("language") for each in space.records()}
    assert languages == {
        "CMakeFiles/mixed.dir/a.cpp.o": "C++",
        "CMakeFiles/mixed.dir/m.f90.o": "Fortran",
        "libmixed.so": None,
    }


MAKEFILE = "app: main.o libone.a\n\t$(CC) -o $@ $^\nlibone.a: lib/one.o\n\t$(AR) rc $@ $^\n"


def test_with_make(space, bt):
    space.write({"src/Makefile": MAKEFILE})
    space.run("make", "-C", "src", "CC=buildtrend-launch gcc", "AR=buildtrend-launch ar")
    bt.run("import", space.log)
    assert commands(bt) == [
        ("app", "link", "app"),
        ("lib/one.o", "compile", None),
        ("libone.a", "link", "libone.a"),
        ("main.o", "compile", None),
    ]
    assert targets(bt) == {"app": ("EXECUTABLE", set()), "libone.a": ("STATIC_LIBRARY", set())}


def test_with_recursive_make(space, bt):
    shutil.copy(space.folder / "src/lib/one.c", space.folder / "src/one.c")
    space.write({"src/Makefile": "all: one.o\n\t$(MAKE) -C lib one.o\n"})
    space.run("make", "-C", "src", "CC=buildtrend-launch gcc")
    bt.run("import", space.log)
    assert commands(bt) == [("lib/one.o", "compile", None), ("one.o", "compile", None)]


def test_with_meson(space, bt):
    project = """project('sample', 'c')
meson.get_compiler('c').compiles('not C')
executable('app', 'main.c', link_with: shared_library('one', 'lib/one.c'))
"""
    space.write({"src/meson.build": project})
    space.env["CC"] = "buildtrend-launch gcc"
    space.run("meson", "setup", "build", "src")
    space.run("ninja", "-C", "build")
    bt.run("import", space.log)
    assert commands(bt) == [
        ("app", "link", "app"),
        ("app.p/main.c.o", "compile", "app"),
        ("libone.so", "link", "libone.so"),
        ("libone.so.p/lib_one.c.o", "compile", "libone.so"),
    ]
