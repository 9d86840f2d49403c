"""While a history grows, no rise is told twice. The histories are synthetic."""

import random

import pytest
from timings_data import record, write_lines

SHAPES = {
    "climb": lambda n: 1.5 * max(n - 20, 0),
    "step": lambda n: 20 * (n >= 22),
    "climb, then step": lambda n: 1.5 * min(max(n - 12, 0), 14) + 40 * (n >= 30),
    "step in climb": lambda n: 1.5 * max(n - 12, 0) + 40 * (n >= 26),
}
OTHER_SECTIONS = [[], [30], [30, 20, 10]]
SEEDS = [1]
COUNTS = range(24, 42)


def history(shape, others, seed):
    noise = random.Random(seed)
    for n in range(max(COUNTS)):
        times = [100 + shape(n) + noise.gauss(0, 0.3) + n % 3 / 10]
        times += [seconds + noise.gauss(0, 0.2) for seconds in others]
        sections = [{"name": f"part {i}", "seconds": s} for i, s in enumerate(times)]
        yield record(n, sum(times), sections=sections)


@pytest.mark.parametrize("name", SHAPES)
def test_the_findings_of_each_prefix_add_up_to_its_rise(bt, name):
    shape, lines, rises = SHAPES[name], [], {}
    for others in OTHER_SECTIONS:
        for seed in SEEDS:
            whole = list(history(shape, others, seed))
            for count in COUNTS:
                job = f"{len(others)} others, seed {seed}, {count} commits"
                lines += [{**line, "job": job} for line in whole[:count]]
                rises[job] = shape(count - 1)
    rows = bt.view("changes", history=write_lines(bt.folder / "h.jsonl", *lines))
    wrong = {}
    for job, rise in rises.items():
        found = [(int(r["commit"], 16), r["gradual"], r["delta"]) for r in rows if r["name"] == job]
        told = sum(delta for *_, delta in found)
        # A level is a median, so the newest points may not count yet.
        settled = shape(int(job.split()[-2]) - 5)
        if not 0.8 * settled - 2 <= told <= 1.15 * rise + 1:
            wrong[job] = rise, found
    assert wrong == {}
