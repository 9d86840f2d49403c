#!/usr/bin/env python3
"""Replay real CI histories, through `detect` and through `import` and `changes`.

They are read from $BUILDTREND_PUBLIC_DATA/real-series: a folder for each, with series.csv
(series, commit, value) and, where its changes are known, truth.csv and steps.csv.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from score_steps import MARGIN, Commits, read_commits, score

Row = dict[str, str]
ROOT = Path(__file__).resolve().parent.parent
FIRST_START = datetime(2020, 1, 1)
# Each commit of these is one build, whose steps are the series. In the others a series is a job.
ONE_JOB = {"zig"}


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as handle:
        return list(csv.DictReader(handle))


def run(*command: str | Path) -> list[Row]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return list(csv.DictReader(output.splitlines()))


def replay_detect(binary: Path, folder: Path) -> None:
    rows = run(binary, "detect", folder / "series.csv")
    points = read_commits(str(folder / "series.csv"))
    slower = sum(float(row["ratio"]) > 1 for row in rows)
    print(f"  detect: {len(rows)} changes in {len(points)} series, {slower} of them slow-downs")
    for commit, count in Counter(row["commit"] for row in rows).most_common(3):
        if count > 1:
            print(f"    {count} at commit {commit}")
    if not (folder / "truth.csv").exists():
        return
    found: Commits = defaultdict(set)
    for row in rows:
        found[row["series"]].add(int(row["commit"]))
    result = score(read_commits(str(folder / "truth.csv")), found, points)
    print(f"    precision {result.precision:.2f}, recall {result.recall:.2f} of {result.changes}")
    code: Commits = defaultdict(set)
    for row in read_rows(folder / "steps.csv"):
        if row["kind"] == "code":
            code[row["series"]].add(int(row["commit"]))
    result = score(code, found, points)
    print(f"    recall {result.recall:.2f} of the {result.changes} that the code caused")


def import_builds(binary: Path, folder: Path, scratch: Path, db: Path) -> None:
    """A commit's hash is its number, so that findings can be held against the truth."""
    builds: dict[tuple[int, str], dict[str, float]] = defaultdict(dict)
    for row in read_rows(folder / "series.csv"):
        if row["value"]:
            job = folder.name if folder.name in ONE_JOB else row["series"]
            builds[int(row["commit"]), job][row["series"]] = float(row["value"])
    history = scratch / "history.jsonl"
    with history.open("w") as out:
        for (commit, job), steps in sorted(builds.items()):
            start = FIRST_START + timedelta(hours=commit)
            build: dict[str, object] = {
                "site": "ci",
                "name": job,
                "commit": f"{commit:07}".ljust(40, "f"),
                "start": f"{start.isoformat()}Z",
                "seconds": sum(steps.values()),
            }
            if folder.name in ONE_JOB:
                build["commands"] = [
                    {"key": key, "kind": "compile", "target": key, "seconds": seconds}
                    for key, seconds in steps.items()
                ]
                path = scratch / "build.json"
                path.write_text(json.dumps(build))
                subprocess.run(
                    [binary, "import", "--db", db, path], check=True, capture_output=True
                )
            else:
                record = {"schema": 1, "sha": build["commit"], "machine": "ci", "job": job}
                record |= {"ts": int(start.timestamp()), "total_seconds": build["seconds"]}
                print(json.dumps(record | {"exit_code": 0, "sections": []}), file=out)
    if folder.name not in ONE_JOB:
        subprocess.run([binary, "import", "--db", db, history], check=True, capture_output=True)


def replay_changes(binary: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(scratch, "replay.db")
        import_builds(binary, folder, Path(scratch), db)
        rows = run(binary, "changes", "--db", db, "--format", "csv", "--columns", "all")
    slower = [row for row in rows if float(row["delta"]) > 0]
    causes = Counter(row["cause"] or "none" for row in rows).most_common()
    print(f"  changes: {len(rows)} findings, {len(slower)} of them slow-downs")
    print("    " + ", ".join(f"{cause} {count}" for cause, count in causes))
    if not (folder / "steps.csv").exists():
        return
    known = read_rows(folder / "steps.csv")
    commits = {"": {int(row["commit"][:7]) for row in rows}}
    result = score({"": {int(row["commit"]) for row in known}}, commits, commits)
    print(f"    by commit: precision {result.precision:.2f}, recall {result.recall:.2f}")
    rises = [int(row["commit"]) for row in known if float(row["ratio"]) > 1]
    unmatched = sum(
        all(abs(int(row["commit"][:7]) - commit) > MARGIN for commit in rises) for row in slower
    )
    print(f"    {unmatched} slow-downs are not at a known one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "buildtrend")
    binary = parser.parse_args().binary
    public = os.environ.get("BUILDTREND_PUBLIC_DATA")
    tables = sorted(Path(public, "real-series").glob("*/series.csv")) if public else []
    if not tables:
        parser.error("set BUILDTREND_PUBLIC_DATA to a folder that has real-series/*/series.csv")
    for table in tables:
        print(table.parent.name)
        replay_detect(binary, table.parent)
        replay_changes(binary, table.parent)


if __name__ == "__main__":
    main()
