"""The peak memory of reading synthetic files that are large once unpacked. It fails past 100 MB."""

import base64
import gzip
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import common

MOST_BYTES = 100e6
TIMINGS = '{"schema": 1, "ts": 1767236400, "sections": [], "extra": JUNK}'


def with_junk(text: str) -> Callable[[], bytes]:
    """Ten million empty objects in place of JUNK, compressed."""
    return lambda: gzip.compress(text.replace("JUNK", "[" + "{}," * 9_999_999 + "{}]").encode(), 1)


def with_text(size: int) -> Callable[[], bytes]:
    """A table with one long text in an unknown column."""
    return lambda: b'[{"test": "a", "seconds": 1, "extra": "' + b"x" * size + b'"}]'


def junit(count: int, output_bytes: int) -> Callable[[], bytes]:
    """A report of that many tests, each with random output that is a third longer in Base64."""

    def case(number: int) -> str:
        output = (
            base64.b64encode(random.Random(number).randbytes(output_bytes)).decode()
            if output_bytes
            else ""
        )
        end = f"><system-out>{output}</system-out></testcase>" if output else "/>"
        return (
            f'<testcase classname="pkg.C{number // 100}" name="test_{number}" time="0.125"{end}\n'
        )

    return lambda: f"<testsuite>{''.join(map(case, range(count)))}</testsuite>".encode()


INPUTS: dict[str, Callable[[], bytes]] = {
    "timings": with_junk(TIMINGS),
    "timings, as sections": with_junk('{"schema": 1, "ts": 1767236400, "sections": JUNK}'),
    "history": with_junk(TIMINGS),
    "table": with_junk('{"tests": [{"name": "a", "seconds": 1, "extra": JUNK}]}'),
    "trace": with_junk(
        '{"traceEvents": [{"ph": "X", "ts": 0, "dur": 5, "name": "ExecuteCompiler"}], "x": JUNK}'
    ),
    "JUnit, many tests": junit(943_000, 0),
    "JUnit, much output": junit(1032, 45_000),
    "JUnit, one output": junit(1, 46_500_000),
    "JUnit, 16 MiB output": junit(1, 12_500_000),
    "table, one text": with_text(62_000_000),
    "table, 16 MiB text": with_text(16_700_000),
    "launcher": with_junk(
        '{"buildtrend_launch": 1, "start_us": 1767236400000000, "wall_us": 5000, "result": 0,'
        ' "kind": "compile", "source": "a.c", "extra": JUNK}'
    ),
    "instrumentation": with_junk(
        '{"role": "compile", "result": 0, "duration": 5, "timeStart": 1767236400000,'
        ' "source": "a.c", "extra": JUNK}'
    ),
}


def read(binary: Path, name: str) -> tuple[int, str]:
    """The peak in bytes, and the last thing that the program said."""
    with common.fresh_store("sqlite") as (scratch, db):
        (scratch / "input").write_bytes(INPUTS[name]())
        pages = ["pages", "--history", "h.jsonl", "--out", "site"]
        words = pages if name == "history" else ["import", "--db", db]
        command = ["time", "--quiet", "--format=%M", str(binary.resolve()), *words, "input"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    *said, kibibytes = done.stderr.splitlines()
    return int(kibibytes) * 1024, said[-1] if said else ""


def main() -> None:
    parser = common.arguments(__doc__, engines=False)
    parser.add_argument("--baseline", type=Path, help="another buildtrend; may need 3 GB")
    options = parser.parse_args()
    highest = 0
    for name in INPUTS:
        peak, said = read(options.binary, name)
        ratio = f" ({peak / read(options.baseline, name)[0]:.3f})" if options.baseline else ""
        print(f"{name:22}{peak / 1e6:5.0f} MB{ratio}  {said}")
        highest = max(highest, peak)
    sys.exit(highest > MOST_BYTES)


if __name__ == "__main__":
    main()
