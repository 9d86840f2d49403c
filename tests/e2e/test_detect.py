"""The change-point detector, through `buildtrend detect`, on seeded synthetic series."""

import csv
import math
import os
import random
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from harness import ROOT

PUBLIC = os.environ.get("BUILDTREND_PUBLIC_DATA")
RUNS = 40


def detect(bt, many):
    """The commits found in each series."""
    rows = (f"{n},{i},{v}" for n, values in enumerate(many) for i, v in enumerate(values))
    found = defaultdict(list)
    output = bt.run("detect", "-", stdin="\n".join(["series,commit,value", *rows])).stdout
    for row in csv.DictReader(output.splitlines()):
        found[int(row["series"])].append(int(row["commit"]))
    return [found[n] for n in range(len(many))]


def noisy(levels, rng, spread=0.04):
    return [level * rng.lognormvariate(0, spread) for level in levels]


def wandering(rng, persistence, count=150):
    error = 0
    for _ in range(count):
        error = persistence * error + rng.gauss(0, 0.05 * math.sqrt(1 - persistence**2))
        yield 100 * math.exp(error)


SHAPES = {
    "flat": (lambda rng: noisy([10] * 100, rng), []),
    "change": (lambda rng: noisy([10] * 50 + [14] * 50, rng), [50]),
    "spike": (lambda rng: noisy([10] * 30 + [40] + [10] * 30, rng), []),
    "newest is a spike": (lambda rng: noisy([10] * 40 + [20], rng), []),
    "two newest": (lambda rng: noisy([10] * 40 + [16] * 2, rng), [40]),
    "three newest": (lambda rng: noisy([10] * 9 + [16] * 3, rng), [9]),
    "reverted": (lambda rng: noisy([10] * 30 + [15] * 5 + [10] * 30, rng), [30, 35]),
    "two humps": (lambda rng: noisy([rng.choice([10, 13]) for _ in range(150)], rng, 0.02), []),
    "whole seconds": (lambda rng: [round(v) for v in noisy([3.5] * 80, rng)], []),
    "gaps": (lambda rng: [*noisy([10] * 20, rng), "", "", *noisy([15] * 20, rng)], [22]),
    "short": (lambda rng: noisy([100] * 4 + [150] * 4, rng, 0.01), [4]),
    "autocorrelated": (lambda rng: list(wandering(rng, 0.6)), []),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_nine_in_ten_of_a_shape_are_exactly_right(bt, shape):
    make, expected = SHAPES[shape]
    rng = random.Random(1)
    assert detect(bt, [make(rng) for _ in range(RUNS)]).count(expected) >= 0.9 * RUNS


@pytest.mark.parametrize("spread", [0.01, 0.05])
def test_a_slow_climb_is_one_finding(bt, spread):
    rng = random.Random(1)
    climb = [100] * 40 + [100 + commit for commit in range(100)] + [200] * 40
    found = detect(bt, [noisy(climb, rng, spread) for _ in range(RUNS)])
    assert sum(len(commits) == 1 for commits in found) >= 0.9 * RUNS


@pytest.mark.parametrize(
    ("count", "rise", "share"), [(150, 0.15, 0.9), (300, 0.15, 0.95), (300, 0.08, 0.8)]
)
def test_a_faint_steady_climb_is_one_finding(bt, count, rise, share):
    rng = random.Random(1)
    climb = [100 * (1 + rise * commit / count) for commit in range(count)]
    found = detect(bt, [noisy(climb, rng) for _ in range(RUNS)])
    assert sum(len(commits) == 1 for commits in found) >= share * RUNS


def test_a_size_that_grows_with_every_commit_is_one_finding(bt):
    many = [[5000] * 30 + list(range(5000, 9000, by)) + [9000] * 20 for by in (50, 100, 200)]
    assert detect(bt, many) == [[pytest.approx(31, abs=3)]] * 3


def test_series_without_noise_and_odd_ones(bt):
    cases = [
        ([4096] * 10, []),
        ([4096] * 10 + [5000], [10]),
        ([0] * 8 + [3] * 8, [8]),
        ([-5.5] * 8 + [5.5] * 8, [8]),
        ([1e-300] * 8 + [1e300] * 8, [8]),
        ([1, 100], []),
        ([""], []),
    ]
    assert detect(bt, [values for values, _ in cases]) == [commits for _, commits in cases]


def test_a_spreadsheets_file_gives_levels_and_a_ratio(bt):
    rows = [f"c{i};{'1,5' if i < 6 else '3'};a b" for i in range(12)]
    text = "\r\n".join(["\ufeffTimes", "", "Commit;Value;Series", *rows])
    assert bt.run("detect", "-", stdin=text).stdout.splitlines()[1:] == ["a b,c6,1.5,3,2"]
    assert (
        ":5: column 'Value'"
        in bt.run("detect", "-", stdin=text.replace("c1;1,5", "c1;x"), status=1).stderr
    )


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
def test_the_benchmark_of_real_noise(bt):
    steps = Path(PUBLIC, "steps")
    found = bt.folder / "found.csv"
    found.write_text(bt.run("detect", steps / "series.csv").stdout)
    scorer = [sys.executable, ROOT / "bench" / "score_steps.py"]
    scores = subprocess.check_output([*scorer, steps / "truth.csv", found, steps / "series.csv"])
    assert float(re.search(rb"F1 ([\d.]+)\s*$", scores)[1]) >= 0.89
    assert float(re.search(rb"precision\s+([\d.]+)", scores)[1]) >= 0.93
