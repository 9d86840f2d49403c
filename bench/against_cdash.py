#!/usr/bin/python3
"""Store five synthetic builds in PostgreSQL, and then as CDash's database work alone would."""

import json
import subprocess
import sys
from statistics import median

from common import HERE, arguments, bytes_on_disk, fresh_store, measure, write_build

BUILDS = 5


def main() -> None:
    args = arguments(__doc__, engines=False).parse_args()
    with fresh_store("postgresql") as (scratch, db):
        files = [write_build(scratch / str(n), n, args.commands) for n in range(BUILDS)]
        empty, sizes, seconds = bytes_on_disk(db), [], []
        for xml in files:
            seconds.append(measure(args.binary, "import", "--db", db, xml).wall_seconds)
            sizes.append(bytes_on_disk(db) - empty)
        replay = [sys.executable, str(HERE / "baseline_cdash.py"), "--dsn", db, *map(str, files)]
        cdash = json.loads(subprocess.check_output(replay))

    ours, theirs = median(seconds), median(run["wall_s"] for run in cdash["ingest"])
    print(f"{BUILDS} synthetic builds of {args.commands} commands, medians")
    print(f"buildtrend             {ours:.2f} s (the first: {seconds[0]:.2f} s)")
    print(f"CDash's database work  {theirs:.2f} s: {theirs / ours:.0f} times as long")
    print(f"bytes a command, of all five: {sizes[-1] / BUILDS / args.commands:.0f}", end="")
    print(f" (CDash: {cdash['disk']['bytes_per_command']:.0f})")
    print(f"of each further build: {(sizes[-1] - sizes[0]) / (BUILDS - 1) / args.commands:.0f}")


if __name__ == "__main__":
    main()
