"""Applies advice to copies of a project, and measures what each saves. No code is `prove`'s.

A shared machine's speed varies by more than most advice saves. So each object file is built in the
unchanged copy and in every changed one at the same time on one core, where all run equally fast.
"""

import dataclasses
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from advice_record import Project, Row, configure, run

FIRST_INCLUDES = re.compile(r"(?:^#\s*include.*\n(?:\s*\n|//.*\n)*)+", re.MULTILINE)
# GCC 12 only warns of a C function that has lost its declaration.
FAULT = re.compile(r"[^/\n]*(error:|implicit declaration).*")


@dataclass
class Change:
    files: dict[str, str]  # the new text of each
    moved_line: str = ""  # is added to each source that no longer compiles


@dataclass
class Outcome:
    """The CPU seconds of each object file that a change affects."""

    before: dict[str, float] = field(default_factory=dict)
    after: dict[str, float] = field(default_factory=dict)
    moves: int = 0
    error: str = ""

    @property
    def saving(self) -> float:
        return sum(self.before.values()) - sum(self.after.values())


def read(path: Path) -> str:
    return path.read_text("latin-1")


def as_advised(project: Project, row: Row) -> Change:
    if row["kind"] == "pch":
        line = re.findall(r"`(target_precompile_headers\(.*?\))`", row["explanation"])[0]
        return Change({"CMakeLists.txt": f"{read(project.source / 'CMakeLists.txt')}{line}\n"})
    lines = read(project.source / row["file"]).split("\n")
    removed = lines.pop(row["line"] - 1)
    if "include" not in removed:
        raise ValueError(f"{row['file']}:{row['line']} is no #include")
    return Change({row["file"]: "\n".join(lines)}, removed)


def as_patched(project: Project, patch: Path) -> Change:
    clone = project.scratch / "patched"
    run("git", "clone", project.source, clone)
    run("git", "apply", patch, cwd=clone)
    files = run("git", "diff", "--name-only", cwd=clone).splitlines()
    return Change({file: read(clone / file) for file in files})


class Copy:
    """A configured copy of the sources, with a change."""

    def __init__(self, project: Project, change: Change) -> None:
        folder = Path(tempfile.mkdtemp(dir=project.scratch))
        self.build, self.change, self.outcome = folder / "build", change, Outcome()
        shutil.copytree(project.source, folder / "src", ignore=shutil.ignore_patterns(".git"))
        for file, text in change.files.items():
            (folder / "src" / file).write_text(text, "latin-1")
        configure(folder / "src", self.build, "gcc")
        self.commands, self.sources = {}, {}
        for entry in json.loads(read(self.build / "compile_commands.json")):
            output = entry["command"].split(" -o ")[1].split()[0]
            self.commands[output] = entry["command"].replace(str(folder), "")
            self.sources[output] = Path(entry["file"])

    def start(self, output: str) -> subprocess.Popen[bytes]:
        (self.build / output).unlink(missing_ok=True)
        core = max(os.sched_getaffinity(0))
        command = ["taskset", "-c", str(core), "ninja", "-C", str(self.build), output]
        with (self.build / "printed").open("w") as printed:
            return subprocess.Popen(command, env={"PATH": os.environ["PATH"]}, stdout=printed)

    def finish(self, ninja: subprocess.Popen[bytes], output: str) -> None:
        _, ninja.returncode, usage = os.wait4(ninja.pid, 0)
        self.outcome.after[output] = usage.ru_utime + usage.ru_stime
        printed = read(self.build / "printed")
        fault = FAULT.search(printed)
        self.outcome.error = fault[0] if fault else printed if ninja.returncode else ""

    def move_include(self, output: str) -> bool:
        """To below the source's first includes, so that it cannot help a header that needs it."""
        text = read(self.sources[output])
        includes = FIRST_INCLUDES.search(text)
        if not includes or not self.change.moved_line:
            return False
        text = f"{text[: includes.end()]}{self.change.moved_line}\n{text[includes.end() :]}"
        self.sources[output].write_text(text, "latin-1")
        self.outcome.moves += 1
        return True


def build_together(unchanged: Copy, copies: list[Copy], output: str) -> None:
    """The unchanged copy lacks the output if that is a precompiled header."""
    group = [*copies, unchanged] if copies and output in unchanged.commands else copies
    for copy, ninja in [(copy, copy.start(output)) for copy in group]:
        copy.finish(ninja, output)
    if unchanged.outcome.error:
        raise RuntimeError(f"{output} fails without a change: {unchanged.outcome.error}")
    if unchanged in group:
        for copy in copies:
            copy.outcome.before[output] = unchanged.outcome.after[output]


def inputs_by_output(project: Project) -> dict[str, set[str]]:
    blocks = run("ninja", "-C", project.built("gcc"), "-t", "deps").strip().split("\n\n")
    return {
        title.partition(":")[0]: {os.path.relpath(path.strip(), project.source) for path in paths}
        for title, *paths in map(str.splitlines, blocks)
    }


def build_all(project: Project, changes: list[Change]) -> list[Outcome]:
    """A change is given up at the first error that a move does not mend."""
    inputs = inputs_by_output(project)
    unchanged = Copy(project, Change({}))
    copies = [Copy(project, change) for change in changes]

    def is_affected(copy: Copy, output: str) -> bool:
        if copy.outcome.error or output not in copy.commands:
            return False
        has_new_command = copy.commands[output] != unchanged.commands.get(output)
        return has_new_command or not inputs[output].isdisjoint(copy.change.files)

    precompiled = {output for copy in copies for output in copy.commands} - set(unchanged.commands)
    for output in [*sorted(precompiled), *unchanged.commands]:
        affected = [copy for copy in copies if is_affected(copy, output)]
        build_together(unchanged, affected, output)
        moved = [copy for copy in affected if copy.outcome.error and copy.move_include(output)]
        build_together(unchanged, moved, output)
    return [copy.outcome for copy in copies]


def measure(project: Project, changes: list[Change]) -> list[Outcome]:
    """Outcomes are kept in the project's folder, so each change is built only once."""
    folder = project.folder / "outcomes"
    folder.mkdir(exist_ok=True)
    paths = [folder / hashlib.sha256(repr(change).encode()).hexdigest() for change in changes]
    new = {path: change for path, change in zip(paths, changes, strict=True) if not path.exists()}
    if new:
        for path, outcome in zip(new, build_all(project, list(new.values())), strict=True):
            path.write_text(json.dumps(dataclasses.asdict(outcome)))
    return [Outcome(**json.loads(path.read_text())) for path in paths]
