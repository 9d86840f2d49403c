#!/usr/bin/python3
"""Measure what buildtrend-launch adds to a command, and how quickly its log is imported."""

import json
import os
import statistics
import sys
import time
from pathlib import Path

import common

ALLOWED_MS = 1
ROUNDS = 1000


def run_ms(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Wall and CPU time."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, environment), 0)
    wall = time.perf_counter() - start
    if status:
        sys.exit(f"{command[0]} failed")
    return wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000


def added_ms(launcher: Path, log: Path) -> float:
    """The compiler is `true` with a compile's arguments and a depfile of 500 headers to copy. The
    two kinds of run take turns."""
    depfile = log.with_name("a.c.o.d")
    headers = "".join(
        f" \\\n /src/module{n % 40}/include/module/header_{n}.hpp" for n in range(500)
    )
    depfile.write_text(f"CMakeFiles/app.dir/a.c.o: /src/a.c{headers}\n")
    os.utime(depfile, (time.time() + 3600,) * 2)  # as if each run had just written it
    includes = [f"-I/src/module{number}/include" for number in range(40)]
    bare = ["/bin/true", *includes, "-O2", "-o", "CMakeFiles/app.dir/a.c.o", "-c", "/src/a.c"]
    bare += ["-MD", "-MF", str(depfile)]
    environment = {"BUILDTREND_LOG": str(log), "PATH": os.defpath}
    pairs = [
        (run_ms(bare, environment), run_ms([str(launcher), *bare], environment))
        for _ in range(ROUNDS)
    ]
    if len(list(log.glob("*.json"))) != ROUNDS or not any(log.glob("evidence/*.d")):
        sys.exit("some commands were not recorded")
    alone = statistics.median(before[0] for before, _ in pairs)
    wall, cpu = (statistics.median(after[i] - before[i] for before, after in pairs) for i in (0, 1))
    print(f"a command that takes {alone:.2f} ms alone, median of {ROUNDS} pairs:")
    print(f"  {wall:.2f} ms added ({wall / alone:.1f} times its own), {cpu:.2f} ms of CPU time")
    return wall


def time_import(binary: Path, sample: Path, log: Path, db: str, count: int) -> None:
    record = json.loads(sample.read_text())
    del record["depfile"], record["depfile_copy"]  # bench/evidence.py measures those
    log.mkdir()
    for number in range(count):
        record["start_us"] += 1000
        record["outputs"] = [{"name": f"CMakeFiles/app.dir/{number}.c.o", "size": number}]
        (log / f"{number}.json").write_text(json.dumps(record))
    reading = common.measure("grep", "-rc", "wall_us", log).wall_seconds
    cost = common.measure(binary, "import", "--db", db, log)
    print(f"importing {count} synthetic records:")
    print(
        f"  {cost.wall_seconds:.2f} s ({cost.wall_seconds / reading:.1f} times grep -r), "
        f"{cost.peak_bytes >> 20} MiB"
    )


def main() -> int:
    options = common.arguments(__doc__, engines=False).parse_args()
    with common.fresh_store("sqlite") as (scratch, db):
        added = added_ms(options.binary.with_name("buildtrend-launch"), scratch / "log")
        sample = next((scratch / "log").glob("*.json"))
        time_import(options.binary, sample, scratch / "large", db, options.commands)
    return int(added > ALLOWED_MS)


if __name__ == "__main__":
    sys.exit(main())
