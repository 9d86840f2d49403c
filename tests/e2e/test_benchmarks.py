"""Google Benchmark's JSON. The real library writes it; times that must not vary are set by hand."""

import json
import random
import subprocess

import pytest
from harness import ROOT
from timings_data import record, write_lines

SEED = ROOT / "tests" / "fuzz" / "seeds" / "benchmarks.json"
PROGRAM = """
#include <benchmark/benchmark.h>
static void Sum(benchmark::State &state) {
    for (auto _ : state)
        benchmark::DoNotOptimize(state.range(0) + 1);
    state.counters["items"] = state.range(0);
    state.counters["nan"] = __builtin_nan("");
    state.counters["infinite"] = -__builtin_inf();
    state.SetComplexityN(state.range(0));
}
BENCHMARK(Sum)->Arg(8)->Arg(64)->Iterations(50)->Unit(benchmark::kMicrosecond)->Complexity();
static void Broken(benchmark::State &state) { state.SkipWithError("no NaN device"); }
BENCHMARK(Broken)->Repetitions(1);
BENCHMARK_MAIN();
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("benchmark") / "bench"
    command = ["g++", "-x", "c++", "-", "-o", path, "-lbenchmark", "-pthread"]
    subprocess.run(command, input=PROGRAM, text=True, check=True)
    return path


@pytest.mark.parametrize("only_aggregates", ["false", "true"])
def test_the_real_library(bt, program, only_aggregates):
    out = bt.folder / "bench.json"
    flags = [f"--benchmark_out={out}", f"--benchmark_report_aggregates_only={only_aggregates}"]
    subprocess.run([program, *flags, "--benchmark_repetitions=4"], check=True, capture_output=True)
    assert "NaN," in out.read_text() or "NaN\n" in out.read_text()
    rows = json.loads(out.read_text())["benchmarks"]
    bt.run("import", out)
    tests = {row["name"]: row for row in bt.view("tests")}
    broken = tests.pop("Broken/repeats:1")
    assert (broken["status"], broken["seconds"]) == ("failed", None)
    assert sorted(tests) == ["Sum/64/iterations:50", "Sum/8/iterations:50"]
    for name, test in tests.items():
        (median,) = (row["real_time"] for row in rows if row["name"] == name + "_median")
        assert test["seconds"] == pytest.approx(median * 1e-6, rel=1e-9, abs=0)
        assert test["measurements"]["items"] == int(name.split("/")[1])
        assert not {"nan", "infinite", "threads"} & set(test["measurements"])
    assert bt.view("builds")[0]["seconds"] is None
    assert [(row["minutes"], row["partial"]) for row in bt.view("minutes")] == [(None, False)]


def times(bt, **params):
    return {row["name"]: (row["status"], row["seconds"]) for row in bt.view("tests", **params)}


def test_nanoseconds_survive_packs_histories_and_exports(bt):
    wanted = {
        "BM_a/8": ("passed", 50e-9),
        "BM_b": ("passed", 0.0015),
        "BM_c": ("failed", None),
        "BM_d": ("notrun", None),
    }
    bt.run("pack", SEED, out="one.pack", name="packed", commit="a" * 40, branch="main")
    bt.run("import", "one.pack")
    assert times(bt) == wanted
    assert "50 ns" in bt.run("tests").stdout
    bt.run("export", out="xml", format="ctest")
    bt.run("import", "xml", name="exported")
    assert times(bt, name="exported") == wanted
    assert {row["details"] for row in bt.view("tests", name="exported")} == {"Benchmark"}
    bt.run("pages", "one.pack", history="history.jsonl", out="site")
    del bt.env["BUILDTREND_DB"]
    assert times(bt, history="history.jsonl") == wanted


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ('"ms"', '"min"', ":4: 'time_unit' must be"),
        ("5.0e+01", "-1", ":3: 'real_time' is not a duration"),
        ("]}", "", "cut off"),
    ],
)
def test_a_bad_file_is_refused_whole(bt, old, new, cause):
    (bt.folder / "bad.json").write_text(SEED.read_text().replace(old, new))
    bt.run("import", SEED)
    assert cause in bt.run("import", "bad.json", status=1).stderr
    assert len(bt.view("builds")) == 1


def write_run(bt, number, nanoseconds):
    noise = random.Random(number)
    rows = [
        {"name": name, "real_time": usual * noise.uniform(0.97, 1.03), "time_unit": "ns"}
        for name, usual in nanoseconds.items()
    ]
    context = {"date": f"2026-01-{number:02}T04:00:00+00:00"}
    (bt.folder / "run.json").write_text(json.dumps({"context": context, "benchmarks": rows}))


def add_run(bt, number, nanoseconds, *others, commit=None, branch="main"):
    write_run(bt, number, nanoseconds)
    bt.run("import", "run.json", *others, commit=f"{commit or number:02}" * 20, branch=branch)


USUAL = {"quick": 50, "slow": 2e9, "other": 700}


def test_a_doubling_is_a_finding_and_noise_is_not(bt):
    for number in range(1, 9):
        add_run(bt, number, USUAL)
    assert bt.view("changes") == []
    add_run(bt, 9, USUAL | {"new": 5e9}, branch="noise")
    assert "passed" in bt.run("check", branch="noise").stdout.lower()
    add_run(bt, 10, USUAL | {"quick": 100, "slow": 1e9}, branch="topic")
    assert "Benchmark `quick` takes " in bt.run("check", branch="topic", status=3).stdout
    for number in range(11, 15):
        add_run(bt, number, USUAL | {"quick": 100, "other": 1000})
    (found,) = bt.view("changes")
    assert (found["key"], found["commit"], found["cause"]) == ("quick", "11" * 20, "code")
    assert [found["before"], found["after"]] == pytest.approx([50e-9, 100e-9], rel=0.03)
    assert found["explanation"] == (
        f"Since 1111111 benchmark `quick` takes {found['after'] * 1e9:.3g} ns for one iteration, "
        f"not {found['before'] * 1e9:.3g} ns, and `other` is slower too."
    )
    assert {row["key"] for row in bt.view("changes", step="test")} == {"quick", "other"}


def test_all_moving_alike_may_be_the_machine(bt):
    for number in range(1, 10):
        slower = 1.5 if number == 9 else 1
        suite = {f"b{n}": 50 * n * slower for n in range(1, 10)}
        add_run(bt, number, suite, branch="topic" if number == 9 else "main")
    (result,) = json.loads(bt.run("check", branch="topic", format="json").stdout)
    assert result["verdict"] == "unclear"


def test_tests_beside_benchmarks_keep_their_floor_and_their_time(bt):
    for number in range(1, 10):
        seconds = 0.02 if number == 9 else 0.005
        (bt.folder / "unit.xml").write_text(
            f'<testsuite timestamp="2026-01-{number:02}T03:59:00Z" time="{seconds}">'
            f'<testcase name="unit" time="{seconds}"/></testsuite>'
        )
        add_run(bt, number, USUAL, "unit.xml")
    assert [row["seconds"] for row in bt.view("builds")] == [0.02] + [0.005] * 8
    bt.run("check")
    assert [row["name"] for row in bt.view("shard", parts=1)] == ["unit"]


def test_another_run_of_a_commit_is_another_build(bt):
    for number in 1, 2, 2:
        add_run(bt, number, {"quick": 50, "other": 700}, commit=1)
    assert [row["tests"] for row in bt.view("builds")] == [2, 2]


def test_a_doubling_is_found_on_a_server(bt, server):
    bt.env["BUILDTREND_DB"] = server.url
    for number in range(1, 9):
        add_run(bt, number, USUAL)
    for nanoseconds, status in (50, 0), (100, 3):
        write_run(bt, 9, USUAL | {"quick": nanoseconds})
        done = bt.run("check", "run.json", commit="f" * 40, branch="topic", status=status)
    assert "Benchmark `quick` takes " in done.stdout
    for number in range(9, 12):
        write_run(bt, number, USUAL | {"quick": 100})
        body = (bt.folder / "run.json").read_bytes()
        server.request("POST", "/api/import", body, commit=f"{number:02}" * 20, branch="main")
    assert [(row["key"], row["commit"]) for row in server.view("changes")] == [("quick", "09" * 20)]


def test_a_doubling_is_found_in_a_history(bt):
    del bt.env["BUILDTREND_DB"]
    for number in range(1, 12):
        write_run(bt, number, USUAL | {"quick": 100 if number > 8 else 50})
        bt.run("pack", "run.json", out=f"{number}.pack", commit=f"{number:02}" * 20, branch="main")
    history = {"history": "history.jsonl"}
    bt.run("pages", *(f"{number}.pack" for number in range(1, 8)), out="site", **history)
    bt.run("check", "8.pack", **history)
    assert "Benchmark `quick` takes " in bt.run("check", "9.pack", status=3, **history).stdout
    bt.run("pages", "8.pack", "9.pack", "10.pack", "11.pack", out="site", **history)
    assert [row["key"] for row in bt.view("changes", **history)] == ["quick"]
    for page in "index.html", "feed.xml":
        assert " ns for one iteration" in (bt.folder / "site" / page).read_text()


def test_sorted_keys_put_a_nan_first(bt):
    (bt.folder / "sorted.json").write_text(
        '{"benchmarks": [{"cpu_time": 2, "misses": NaN, "name": "b", "real_time": 2}]}'
    )
    bt.run("import", "sorted.json")
    assert times(bt) == {"b": ("passed", 2e-9)}


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_joins_the_job_that_it_began_in(bt, order):
    write_lines(bt.folder / "timings.json", record(ts="2026-01-05T03:59:00Z"))
    for path in ["timings.json", SEED][::order]:
        bt.run("import", path, site="alder", name="gcc", commit=record()["sha"])
    assert [(row["seconds"], row["tests"]) for row in bt.view("builds")] == [(100, 4)]
