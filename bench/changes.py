#!/usr/bin/python3
"""Search synthetic histories for changes: one of noise only, and one with a slower target."""

import json
import subprocess
import sys

from common import HERE, arguments, fetch, fresh_store, measure, serving
from synth_build import commit_sha, make_project

COMMITS, FACTOR = 40, 1.5
SIZES = {"smallest": 0.0, "median": 0.5, "largest": 1.0}


def main() -> None:
    parser = arguments(__doc__)
    parser.set_defaults(engine="sqlite")
    parser.add_argument("--target", choices=SIZES, default="median", help="the one to slow down")
    parser.add_argument("--since", type=int, default=28, help=f"of {COMMITS} commits, from 0")
    args = parser.parse_args()
    targets = make_project(args.commands)
    targets.sort(key=lambda target: sum(command.duration_ms for command in target.commands))
    slowed = targets[round(SIZES[args.target] * (len(targets) - 1))].name

    with fresh_store(args.engine) as (scratch, db):
        for commit in range(COMMITS):
            synth = [sys.executable, str(HERE / "synth_build.py"), str(scratch / "parts")]
            synth += [f"--commit={commit}", f"--commands={args.commands}"]
            for project in ("quiet", "slowed"):
                slower = project == "slowed" and commit >= args.since
                if project == "quiet" or slower:
                    subprocess.run(synth + [f"--slow={slowed}={FACTOR}"] * slower, check=True)
                measure(args.binary, "import", "--db", db, "--project", project, scratch / "parts")

        print(f"{COMMITS} synthetic builds of {args.commands} commands, {args.engine}")
        spent = measure(args.binary, "changes", "--db", db, "--project", "slowed").cpu_seconds
        print(f"the command: {spent:.2f} s of CPU time, without any database server's")
        with serving(args.binary, db) as url:
            for project in ("quiet", "slowed"):
                (first, reply), (again, _) = (
                    fetch(f"{url}/api/changes?project={project}") for _ in range(2)
                )
                rows = json.loads(reply)
                print(f"{project}: {len(rows)} rows in {first:.2f} s, again in {again:.3f} s")
    print(f"planted: {slowed} since {commit_sha(args.since)[:7]}")
    print("first row:", rows[0]["explanation"] if rows else "none")


if __name__ == "__main__":
    main()
