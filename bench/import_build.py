#!/usr/bin/python3
"""Measure the import of large synthetic Build.xml files into a store that has seen their job.

Prints the time as a ratio to `xmllint --sax --noout` on the same files, the peak memory, and the
bytes on disk for each command of each further build.
"""

from statistics import median

from common import Cost, arguments, bytes_on_disk, fresh_store, measure, write_build


def describe_time(costs: list[Cost]) -> str:
    times = [cost.wall_seconds * 1000 for cost in costs]
    return f"{median(times):.0f} ms (from {min(times):.0f} to {max(times):.0f})"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--builds", type=int, default=7, help="how many follow the first")
    parser.add_argument("--verbose", action="store_true", help="full command lines")
    parser.set_defaults(engine="sqlite")
    args = parser.parse_args()

    imports, baselines, sizes = [], [], []
    with fresh_store(args.engine) as (scratch, db):
        for commit in range(args.builds + 1):
            xml = write_build(scratch, commit, args.commands, args.verbose)
            baselines.append(measure("xmllint", "--sax", "--noout", xml))
            imports.append(measure(args.binary, "import", "--db", db, xml))
            sizes.append(bytes_on_disk(db))
        megabytes = xml.stat().st_size / 1e6

    pairs = zip(imports[1:], baselines[1:], strict=True)
    ratio = median(ours.wall_seconds / theirs.wall_seconds for ours, theirs in pairs)
    growth = (sizes[-1] - sizes[0]) / args.builds / args.commands
    print(f"Synthetic Build.xml: {args.commands} commands, {megabytes:.1f} MB")
    print(f"xmllint --sax --noout  {describe_time(baselines[1:])}")
    print(f"first import           {imports[0].wall_seconds * 1000:.0f} ms")
    print(f"further imports        {describe_time(imports[1:])}")
    print(f"ratio to xmllint       {ratio:.2f} (median of {args.builds})")
    print(f"peak memory            {max(cost.peak_bytes for cost in imports) / 1e6:.1f} MB")
    print(f"bytes a command        {growth:.1f} (first build: {sizes[0] / args.commands:.1f})")


if __name__ == "__main__":
    main()
