"""The manual's pages, and a checkout with the files that their commands name."""

import json
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass

from harness import BINARY, CAPTURES, ROOT
from timings_data import git, record, write_lines

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?: *<!-- (.*?): ([^\n]*) -->\n)? *```(\w*)\n(?s:(.*?))^ *```$", re.MULTILINE)

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(small CXX)
        enable_testing()
        add_executable(small small.cpp)
        add_test(NAME runs COMMAND small)
    """,
    "Makefile": """
        program: plain.o ; $(CC) -o $@ plain.o
        check: program ; ./program
    """,
    "small.cpp": """
        #include <vector>
        int main() { return std::vector<int>(1)[0]; }
    """,
    "plain.c": "int main(void) { return 0; }",
}


@dataclass
class Block:
    """`note` and `detail` are the halves of a comment above it, such as "not run: why"."""

    note: str
    detail: str
    language: str
    text: str


def blocks(page):
    found = FENCE.findall(page.read_text())
    return [Block(*head, textwrap.dedent(text)) for *head, text in found]


def prose(page):
    return FENCE.sub("", page.read_text())


def make_checkout(folder):
    """Two commits of a project that both CMake and Make can build."""
    folder.mkdir()
    for name, text in PROJECT.items():
        (folder / name).write_text(textwrap.dedent(text))
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "Begin")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Go on")


def install(prefix):
    subprocess.run(["cmake", "--install", BINARY.parent, "--prefix", prefix], check=True)


def furnish(bt):
    """What the reference pages take for granted: files, and a store with builds."""
    folder = bt.folder
    records = [record(number) for number in range(1, 8)] + [record(8, sha="3f9a2c1" + "0" * 33)]
    bt.run("import", write_lines(folder / "history.jsonl", *records))
    (folder / "timings.json").write_text(json.dumps(record(9)))
    (folder / "backups").mkdir()
    (folder / "ci").mkdir()
    (folder / "ci" / "buildtrend.sh").write_text(bt.run("shell").stdout)
    shutil.copy(ROOT / "tests" / "fuzz" / "seeds" / "github.log", folder / "job.log")
    nightly = {"site": "dane", "name": "gcc_13", "group": "Nightly", "start": "2026-03-10T04:00"}
    bt.run("import", CAPTURES / "upload", project="Demo", **nightly)
    bt.run("backup", "builds.db")
