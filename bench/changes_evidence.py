#!/usr/bin/python3
"""Search a synthetic history with evidence, where one commit adds a heavy include to a header."""

import json
import subprocess
import sys

import common
from synth_build import commit_sha
from synth_evidence import Project

COMMITS, SINCE, FACTOR = 40, 28, 1.5
ALLOWED_SECONDS = 2
HEADER, HEAVY = 3, "heavy/include/heavy.hpp"


def add_heavy_include(project: Project) -> set[int]:
    """Returns the compiles that read it."""
    path = project.source_dir / HEAVY
    path.parent.mkdir(parents=True)
    path.write_text("int heavy();\n" * 50_000)
    project.append(HEADER, "#include <heavy.hpp>\n")
    readers = {number for number, inputs in enumerate(project.inputs) if HEADER in inputs}
    project.extra_files.append(HEAVY)
    for number in readers:
        project.inputs[number].append(len(project.files))
        project.seconds[number] *= FACTOR
    return readers


def main() -> int:
    parser = common.arguments(__doc__, engines=False)
    parser.add_argument("--keep", metavar="FILE", help="write a copy of the store there")
    options = parser.parse_args()
    with common.fresh_store("sqlite") as (scratch, db):
        project = Project(scratch, options.commands)
        for commit in range(COMMITS):
            project.edit(0.01)
            if commit == SINCE:
                readers = add_heavy_include(project)
            project.build()
            words = ["import", "--db", db, "--commit", commit_sha(commit), project.build_dir]
            common.measure(options.binary, *map(str, words))
        if options.keep:
            subprocess.run([options.binary, "backup", "--db", db, options.keep], check=True)
        listing = common.measure(options.binary, "commands", "--db", db, "--format=csv")
        cost = common.measure(options.binary, "changes", "--db", db)
        command = [options.binary, "changes", "--db", db, "--format=json"]
        rows = json.loads(subprocess.check_output(command))
    print(f"{COMMITS} synthetic builds of {options.commands} compiles with evidence:")
    print(
        f"{cost.cpu_seconds:.2f} s of CPU time (at most {ALLOWED_SECONDS}), "
        f"{cost.cpu_seconds / listing.cpu_seconds:.1f} times listing one build's commands"
    )
    print(f"planted at {commit_sha(SINCE)[:7]} for {len(readers)} files; found:")
    print(*(row["explanation"] for row in rows), sep="\n")
    found = [row["commit"] for row in rows] == [commit_sha(SINCE)]
    return int(not found or cost.cpu_seconds > ALLOWED_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
