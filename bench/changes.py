#!/usr/bin/python3
"""Search synthetic histories for changes: one of noise only, and one with a slower target."""

import json
import subprocess
import sys

from common import HERE, arguments, fetch, fresh_store, measure, serving
from synth_build import commit_sha, make_project

COMMITS, SLOW_FROM, FACTOR = 40, 28, 1.5


def main() -> None:
    parser = arguments(__doc__)
    parser.set_defaults(engine="sqlite")
    args = parser.parse_args()
    targets = make_project(args.commands)
    slowed = targets[len(targets) // 2].name

    with fresh_store(args.engine) as (scratch, db):
        for commit in range(COMMITS):
            synth = [sys.executable, str(HERE / "synth_build.py"), str(scratch / "parts")]
            synth += [f"--commit={commit}", f"--commands={args.commands}"]
            for project in ("quiet", "slowed"):
                slower = project == "slowed" and commit >= SLOW_FROM
                if project == "quiet" or slower:
                    subprocess.run(synth + [f"--slow={slowed}={FACTOR}"] * slower, check=True)
                measure(args.binary, "import", "--db", db, "--project", project, scratch / "parts")

        print(f"{COMMITS} synthetic builds of {args.commands} commands, {args.engine}")
        with serving(args.binary, db) as url:
            for project in ("quiet", "slowed"):
                (first, reply), (again, _) = (
                    fetch(f"{url}/api/changes?project={project}") for _ in range(2)
                )
                rows = json.loads(reply)
                print(f"{project}: {len(rows)} rows in {first:.2f} s, again in {again:.3f} s")
    print(f"planted: {slowed} since {commit_sha(SLOW_FROM)[:7]}")
    print("first row:", rows[0]["explanation"] if rows else "none")


if __name__ == "__main__":
    main()
