#!/usr/bin/python3
"""Size a pack, and run `pages` on a long synthetic history of jobs that keep their detail."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import common
from changes_evidence import add_heavy_include
from synth_build import commit_sha
from synth_evidence import Project

MEGABYTE = 1_000_000
ALLOWED_BYTES, ALLOWED_SECONDS = 100 * MEGABYTE, 30
PLANTED = 3  # among the commits that have packs


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def write_old_records(path: Path, jobs: int, commits: int) -> None:
    """Those whose packs would be gone by now."""
    with open(path, "w") as file:
        for commit in range(commits):
            for job in range(jobs):
                record = {"ts": 1_700_000_000 + 3600 * commit, "sha": commit_sha(commit)}
                record |= {"job": f"job{job}", "branch": "main", "source": "pack", "sections": []}
                print(json.dumps(record | {"exit_code": 0}), file=file)


def pack(binary: Path, source: Path, out: Path, *flags: str) -> Path:
    common.measure(binary, "pack", "--branch=main", *flags, "--out", out, source)
    return out


def main() -> int:
    parser = common.arguments(__doc__, engines=False)
    parser.set_defaults(commands=5000)
    parser.add_argument("--jobs", type=int, default=10)
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--packed", type=int, default=16, help="how many of them get packs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, first = Path(name), options.commits - options.packed
        project = Project(scratch, options.commands, headers=200)
        history, site = scratch / "history.jsonl", scratch / "public"
        pages: list[str | Path] = [options.binary, "pages", "--history", history, "--out", site]
        write_old_records(history, options.jobs, first)
        waiting: list[Path] = []
        for number in range(options.packed):
            project.edit(0.01)
            if number == PLANTED:
                add_heavy_include(project)
            project.build()
            commit = f"--commit={commit_sha(first + number)}"
            one = pack(options.binary, project.build_dir, scratch / "one", commit)
            waiting += [
                pack(options.binary, one, scratch / f"{number}-{job}", f"--name=job{job}")
                for job in range(options.jobs)
            ]
            if number >= options.packed - 2:
                cost = common.measure(*pages, *waiting)
                waiting = []
        baseline = common.measure(options.binary, "import", "--db", scratch / "db", one)
        pack_bytes, detail_bytes = one.stat().st_size, history.with_suffix(".detail").stat().st_size
        site_bytes, named = size_of(site), (site / "feed.xml").read_text().count("<entry>")
        subprocess.run(["grep", "-m1", "-o", "<title>[^<]*heavy[^<]*", site / "feed.xml"])
    print(
        f"{options.jobs} synthetic jobs of {options.commands} compiles, {options.commits} commits"
    )
    print(f"a pack: {pack_bytes / options.commands:.0f} bytes a command, its include graph too")
    print(f"detail file {detail_bytes / MEGABYTE:.1f} MB, site {site_bytes / MEGABYTE:.1f} MB")
    print(
        f"pages, for one more commit: {cost.wall_seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, "
        f"{cost.cpu_seconds / baseline.cpu_seconds:.0f} times the import of one pack, "
        f"{cost.peak_bytes / MEGABYTE:.0f} MB; {named} regressions"
    )
    too_large = max(detail_bytes, site_bytes) > ALLOWED_BYTES
    return int(too_large or cost.wall_seconds > ALLOWED_SECONDS or named != options.jobs)


if __name__ == "__main__":
    sys.exit(main())
