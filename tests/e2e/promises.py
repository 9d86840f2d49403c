"""What a release offers, and what it shows of stored data. See tests/data/released/README.md."""

import json
import re
import sys
import tempfile
from pathlib import Path

from harness import DATA, Buildtrend
from server_harness import Server

RELEASED = DATA / "released"
VIEWS = ("sections", "targets", "commands", "tests", "headers", "inputs", "diagnostics", "files")


def interface(bt, server):
    """A line for each command, flag, column, route and shell function."""
    for command in re.findall(r"^  ([a-z][a-z-]*) ", bt.run("--help").stdout, re.MULTILINE):
        text = bt.run(command, "--help").stdout
        yield f"command {command}"
        for flag in re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE):
            yield f"flag {command} {flag}"
        for columns in re.findall(r"^Columns: ([^.]*)", text, re.MULTILINE):
            yield from (f"column {command} {name}" for name in re.findall(r"\w+", columns))
    for methods, path in re.findall(r"^  ([A-Z, ]+?) +(/\S*)", server.get("/").text, re.MULTILINE):
        yield from (f"route {method} {path}" for method in methods.split(", "))
    for name in re.findall(r"^([a-z]\w*)\(\)", bt.run("shell").stdout, re.MULTILINE):
        yield f"shell {name}"


def released(kind):
    """The words after `kind` on each such line of the list."""
    lines = map(str.split, (RELEASED / "interface.txt").read_text().splitlines())
    return {tuple(words) for first, *words in lines if first == kind}


def rows_of(bt, sample):
    """Every row of every build in a sample, which is left as it is."""
    if sample.suffix == ".db":
        Path(bt.db).write_bytes(sample.read_bytes())
    elif sample.suffix == ".sql":
        bt.sql(sample.read_text())
    else:
        bt.run("import", sample)
    rows = {"builds": bt.view("builds", columns="all")}
    for build in [row["id"] for row in rows["builds"]]:
        rows |= {f"{view} {build}": bt.view(view, build=build, columns="all") for view in VIEWS}
    stored = {
        name: [row for row in found if row.get("basis") != "estimated"]
        for name, found in rows.items()
    }
    return {name: found for name, found in stored.items() if found}


def samples():
    return sorted(path for path in RELEASED.glob("*-[0-9]*") if len(path.suffixes) == 1)


def record():
    """Only ever adds, so that it cannot hide a break."""
    listing = RELEASED / "interface.txt"
    with tempfile.TemporaryDirectory() as folder, Server(bt := Buildtrend(Path(folder))) as server:
        lines = {*listing.read_text().splitlines(), *interface(bt, server)}
    listing.write_text("".join(f"{line}\n" for line in sorted(lines)))
    for sample in samples():
        expected = sample.with_suffix(".rows.json")
        if not expected.exists():
            with tempfile.TemporaryDirectory() as folder:
                rows = rows_of(Buildtrend(Path(folder)), sample)
            expected.write_text(json.dumps(rows, indent=1) + "\n")
            print(f"wrote {expected}", file=sys.stderr)


if __name__ == "__main__":
    record()
