"""The projects that causes.py builds, what it plants in them, and what should then be found."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Project:
    """A part of a real project that builds in a few seconds. Paths are from its top folder."""

    fetch: str  # a shell command that fills the current folder
    language: str
    compilers: dict[str, str]
    flags: str
    slow_flags: str
    libraries: dict[str, str]
    common_header: str
    common_include: str
    rare_header: str
    rare_include: str
    large_sources: list[str]
    small_source: str
    heavy_functions: int  # as many as take about half of the build's time


ZLIB = Project(
    fetch="tar xf /usr/src/binutils/binutils-*.tar.xz --strip-components=2 --wildcards '*/zlib/*'",
    language="C",
    compilers={"gcc": "gcc", "clang": "clang"},
    flags="-O1 -DHAVE_UNISTD_H",
    slow_flags="-O3 -g -funroll-loops -DHAVE_UNISTD_H",
    libraries={
        "z": "adler32.c compress.c crc32.c deflate.c infback.c inffast.c inflate.c inftrees.c"
        " trees.c uncompr.c zutil.c",
        "gz": "gzclose.c gzlib.c gzread.c gzwrite.c",
    },
    common_header="zlib.h",
    common_include="<immintrin.h>",
    rare_header="deflate.h",
    rare_include="<immintrin.h>",
    large_sources=["deflate.c", "inflate.c", "trees.c"],
    small_source="compress.c",
    heavy_functions=300,
)
GOOGLETEST = Project(
    fetch="cp -r /usr/src/googletest/googletest/include /usr/src/googletest/googletest/s* .",
    language="CXX",
    compilers={"gcc": "g++", "clang": "clang++"},
    flags="-O0",
    slow_flags="-O2 -g",
    libraries={
        "gtest": "src/gtest-assertion-result.cc src/gtest-filepath.cc src/gtest-matchers.cc"
        " src/gtest-test-part.cc",
        "samples": "samples/sample1.cc samples/sample2.cc samples/sample4.cc",
    },
    common_header="include/gtest/internal/gtest-port.h",
    common_include="<regex>",
    rare_header="samples/sample2.h",
    rare_include="<bits/stdc++.h>",
    large_sources=["src/gtest-matchers.cc"],
    small_source="samples/sample1.cc",
    heavy_functions=2500,
)


def cmake_lists(project: Project) -> str:
    lines = [
        "cmake_minimum_required(VERSION 3.21)",
        f"project(trial {project.language})",
        "include_directories(. include)",
        f"add_compile_options({project.flags})",
        *(f"add_library({name} SHARED {files})" for name, files in project.libraries.items()),
    ]
    return "\n".join(lines) + "\n"


@dataclass
class Runner:
    """What a build depends on besides its commit."""

    compiler: str
    ccache: bool = False
    busy_loops: int = 0
    slots: int = 2
    slow_cpu: bool = False
    empty_cache: bool = False


@dataclass
class Planted:
    cause: str
    culprit: list[str] = field(default_factory=list)  # patterns that the finding must have


@dataclass
class Scene:
    """What a plant may change."""

    project: Project
    source: Path
    runner: Runner

    def append(self, path: str, text: str) -> None:
        with (self.source / path).open("a") as file:
            file.write(text)

    def edit_lists(self, old: str, new: str) -> None:
        lists = self.source / "CMakeLists.txt"
        lists.write_text(lists.read_text().replace(old, new, 1))

    def include(self, header: str, name: str) -> Planted:
        """Adds it after the include guard."""
        lines = (self.source / header).read_text().splitlines(keepends=True)
        guard = next(n for n, line in enumerate(lines, 1) if line.startswith("#define"))
        lines.insert(guard, f"#include {name}\n")
        (self.source / header).write_text("".join(lines))
        return Planted("code", [re.escape(f"{header}:{guard + 1}"), re.escape(name)])

    def add_functions(self, path: str) -> None:
        for n in range(self.project.heavy_functions):
            self.append(
                path,
                f"unsigned {Path(path).stem}_{n}(const unsigned *p, unsigned n)"
                f" {{ unsigned s = {n};"
                f" while (n--) s = p[n] & 1 ? s * {2 * n + 3} + p[n] : s / (p[n] + {n + 1});"
                " return s; }\n",
            )


def common_include(scene: Scene) -> Planted:
    return scene.include(scene.project.common_header, scene.project.common_include)


def rare_include(scene: Scene) -> Planted:
    return scene.include(scene.project.rare_header, scene.project.rare_include)


def heavy_edit(scene: Scene) -> Planted:
    scene.add_functions(scene.project.small_source)
    return Planted("code", [re.escape(scene.project.small_source)])


def flags(scene: Scene) -> Planted:
    scene.edit_lists(scene.project.flags, scene.project.slow_flags)
    return Planted("flags", [scene.project.slow_flags.split()[0]])


def toolchain(scene: Scene) -> Planted:
    scene.runner.compiler = "clang" if scene.runner.compiler == "gcc" else "gcc"
    return Planted("toolchain", ["clang", r"gcc|g\+\+"])


def added(scene: Scene) -> Planted:
    path = "planted" + Path(scene.project.small_source).suffix
    scene.add_functions(path)
    scene.edit_lists(" SHARED ", f" SHARED {path} ")
    return Planted("added", [re.escape(path)])


def removed(scene: Scene) -> Planted:
    for path in scene.project.large_sources:
        (scene.source / path).unlink()
        scene.edit_lists(f" {path}", "")
    return Planted("removed", ["|".join(map(re.escape, scene.project.large_sources))])


def lost_cache(scene: Scene) -> Planted:
    scene.runner.empty_cache = True
    return Planted("cache")


def one_slot(scene: Scene) -> Planted:
    scene.runner.slots = 1
    return Planted("parallelism")


def more_load(scene: Scene) -> Planted:
    """Twice as many processes want the cores, which moves wall time and hardly CPU time."""
    scene.runner.busy_loops = 2 * scene.runner.busy_loops + scene.runner.slots
    return Planted("machine")


def slow_cpu(scene: Scene) -> Planted:
    scene.runner.slow_cpu = True
    return Planted("machine")


def harmless_header(scene: Scene) -> None:
    scene.append(scene.project.common_header, "int harmless(void);\n")


def harmless_source(scene: Scene) -> None:
    scene.append(scene.project.large_sources[0], "int harmless(void) { return 1; }\n")


def moved(scene: Scene) -> None:
    old = Path(scene.project.large_sources[0])
    new = "moved" / Path(old.name)
    (scene.source / new).parent.mkdir()
    (scene.source / old).rename(scene.source / new)
    scene.edit_lists(f" {old}", f" {new}")


Trial = tuple[Callable[[Scene], Planted | None], ...]

CODE: list[Trial] = [(common_include,), (rare_include,), (harmless_header, slow_cpu)]
BASIC: list[Trial] = [*CODE, (heavy_edit,), (flags,), (removed,), (moved,)]
EVERY: list[Trial] = [
    *BASIC,
    (toolchain,),
    (added,),
    (one_slot,),
    (more_load,),
    (slow_cpu,),
    (harmless_header,),
    (harmless_source,),
    (rare_include, harmless_header),
    (common_include, slow_cpu),
    (common_include, more_load),
    (harmless_header, more_load),
    (heavy_edit, slow_cpu),
    (flags, common_include),
    (flags, slow_cpu),
]
CACHED: list[Trial] = [*CODE, (lost_cache,), (heavy_edit,)]
EVERY_CACHED: list[Trial] = [
    *CACHED,
    (flags,),
    (toolchain,),
    (harmless_header,),
    (rare_include, lost_cache),
]


@dataclass
class Job:
    project: Project
    runner: Runner
    trials: list[Trial]
    unchanged: int = 5  # builds after the first, on which each trial then follows


JOBS = {
    "zlib-gcc": Job(ZLIB, Runner("gcc"), EVERY),
    "zlib-gcc-ccache": Job(ZLIB, Runner("gcc", ccache=True), EVERY_CACHED),
    "googletest-gcc": Job(GOOGLETEST, Runner("gcc"), [*BASIC, (common_include, slow_cpu)]),
    "zlib-gcc-unchanged": Job(
        ZLIB, Runner("gcc"), [(added, heavy_edit), (rare_include, one_slot)], unchanged=50
    ),
    "zlib-clang-loaded": Job(
        ZLIB, Runner("clang", busy_loops=1), [*CODE, (flags,), (toolchain,), (one_slot,)], 3
    ),
    "googletest-clang": Job(GOOGLETEST, Runner("clang"), [*CODE, (added,)], 1),
    "googletest-clang-ccache-loaded": Job(
        GOOGLETEST, Runner("clang", ccache=True, busy_loops=1), CACHED
    ),
}
