#!/usr/bin/python3
"""Measure the time, memory and space that the evidence of a synthetic build takes to import."""

import sqlite3
import sys
from contextlib import closing

import common
from synth_evidence import Project

ALLOWED_SECONDS = 5
ALLOWED_BYTES = 300 * 10**6
ALLOWED_BYTES_PER_COMMAND = 64


def evidence_bytes(db: str) -> int:
    """Of the pages that its tables and their indices take."""
    with closing(sqlite3.connect(db)) as connection:
        query = "SELECT sum(pgsize) FROM dbstat WHERE name LIKE '%evidence%'"
        return int(connection.execute(query).fetchone()[0])


def main() -> int:
    parser = common.arguments(__doc__, engines=False)
    parser.add_argument("--headers", type=int, default=500)
    parser.add_argument("--tool", choices=["ninja", "make"], default="ninja")
    options = parser.parse_args()
    sizes, fits = [], True
    with common.fresh_store("sqlite") as (scratch, db):
        project = Project(scratch, options.commands, options.headers)
        print(
            f"{options.commands} synthetic compiles of {options.headers} headers, {options.tool}:"
        )
        for title in ("the first build", "with 1 % of the files changed"):
            project.build(options.tool)
            folders = (project.source_dir, project.build_dir)
            reading = common.measure("grep", "-rc", "include", *folders)
            cost = common.measure(options.binary, "import", "--db", db, project.build_dir)
            print(
                f"  {title}: {cost.wall_seconds:.2f} s, {cost.cpu_seconds:.2f} s of CPU time "
                f"({cost.cpu_seconds / reading.cpu_seconds:.1f} times grep -r), "
                f"{cost.peak_bytes / 1e6:.0f} MB"
            )
            fits &= cost.wall_seconds <= ALLOWED_SECONDS and cost.peak_bytes <= ALLOWED_BYTES
            sizes.append(evidence_bytes(db) / options.commands)
            project.edit(0.01)
    added = sizes[1] - sizes[0]
    print(f"  stored for each command: {sizes[0]:.0f} bytes, and then {added:.1f} more")
    if added <= 0:
        sys.exit("the second build's evidence was not stored")
    return int(not fits or added > ALLOWED_BYTES_PER_COMMAND)


if __name__ == "__main__":
    sys.exit(main())
