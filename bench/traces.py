"""Times the import of a folder of clang's traces, against another buildtrend in the same run.

The traces are clang's own, of two small sources that use the standard library, copied many times.
So they are synthetic in that they repeat: a real build has more distinct templates.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import common

SOURCES = {
    "words": "#include <regex>\n"
    'bool f(const std::string &s) { return std::regex_match(s, std::regex("a+")); }\n',
    "index": "#include <iostream>\n#include <map>\n#include <vector>\n"
    "void f(std::map<std::string, std::vector<int>> m) { std::cout << m[{}].size(); }\n",
}


def write_traces(scratch: Path, copies: int) -> Path:
    folder = scratch / "build"
    folder.mkdir()
    for name, text in SOURCES.items():
        (scratch / f"{name}.cc").write_text(text)
        subprocess.run(["clang++", "-ftime-trace", "-c", f"{name}.cc"], cwd=scratch, check=True)
        for copy in range(copies):
            shutil.copy(scratch / f"{name}.json", folder / f"{name}{copy}.cc.json")
    return folder


def main() -> None:
    parser = common.arguments(__doc__, engines=False)
    parser.add_argument("--baseline", type=Path, required=True, help="another buildtrend")
    parser.add_argument("--copies", type=int, default=200)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_traces(Path(scratch), options.copies)
        megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        print(f"{len(SOURCES) * options.copies} traces, {megabytes:.0f} MB; the quickest run")
        costs: dict[str, list[common.Cost]] = {"baseline": [], "binary": []}
        for _ in range(options.runs):
            for name, runs in costs.items():
                with common.fresh_store("sqlite") as (_, db):
                    program = getattr(options, name)
                    runs.append(common.measure(program, "import", "--db", db, folder))
    best = {name: min(runs, key=lambda cost: cost.wall_seconds) for name, runs in costs.items()}
    for name, cost in best.items():
        wall = cost.wall_seconds / best["baseline"].wall_seconds
        cpu = cost.cpu_seconds / best["baseline"].cpu_seconds
        print(
            f"{name:8} wall {cost.wall_seconds:.2f} s ({wall:.2f}),"
            f" CPU {cost.cpu_seconds:.2f} s ({cpu:.2f}), {cost.peak_bytes / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()
