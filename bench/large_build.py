#!/usr/bin/python3
"""Compare the import of a synthetic build with that of one ten times its size."""

from common import Cost, arguments, as_another, fresh_store, measure, write_build

FURTHER = 3


def main() -> None:
    args = arguments(__doc__).parse_args()
    costs: list[list[Cost]] = []
    for commands in (args.commands, 10 * args.commands):
        with fresh_store(args.engine) as (scratch, db):
            path = write_build(scratch, 0, commands)
            xml, runs = path.read_bytes(), []
            for number in range(1 + FURTHER):
                path.write_bytes(as_another(xml, number))
                runs.append(measure(args.binary, "import", "--db", db, path))
        costs.append([runs[0], min(runs[1:], key=lambda cost: cost.wall_seconds)])

    print(f"{args.commands} and {10 * args.commands} synthetic commands, {args.engine}")
    for label, small, large in zip(("first", f"best of {FURTHER} further"), *costs, strict=True):
        print(
            f"{label}: {small.wall_seconds:.2f} s and {large.wall_seconds:.2f} s,"
            f" {large.wall_seconds / small.wall_seconds:.1f} times, {large.peak_bytes / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()
