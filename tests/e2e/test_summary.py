"""Where a build's time goes, and the verdicts of the cases on caches and histories."""

import csv
import json

import ctest_xml as x
import pytest
from harness import CASES

GIB = 1 << 30


def topic(bt, name, **params):
    return {row["key"]: row["value"] for row in bt.view("summary", topic=name, **params)}


@pytest.mark.both_engines
def test_weighted_time_and_the_critical_path(bt):
    case = CASES / "ninja-critical-path"
    bt.run("import", case / "in.ninja_log", case / "graph.tsv")
    totals = topic(bt, "total")
    assert (totals["wall time"], totals["summed time"], totals["critical path"]) == (7, 11, 5)
    assert totals["parallelism"] == pytest.approx(1.571, abs=0.001)
    assert topic(bt, "command") == {"gen.h": 0.5, "a.o": 2, "b.o": 1.5, "c.o": 2, "app": 1}
    assert list(topic(bt, "chain")) == ["a.o", "app"]
    assert topic(bt, "idle") == {"4 s to 7 s": 3}
    assert sum(topic(bt, "parallelism").values()) == pytest.approx(11 / 7 * 20)


def test_without_the_graph_the_chain_is_an_estimate(bt):
    bt.run("import", CASES / "ninja-critical-path" / "in.ninja_log")
    chain = bt.view("summary", topic="chain")
    assert [row["key"] for row in chain][-2:] == ["c.o", "app"]
    assert all("estimate" in row["note"] for row in chain)
    assert "critical path" not in topic(bt, "total")


def test_a_serial_build_has_a_short_summary_and_no_idle_slot(bt):
    commands = [
        {"key": f"{n}.o", "kind": "compile", "start": x.START + 10 * n, "seconds": 10}
        for n in range(50)
    ]
    commands[-1]["seconds"] = 30
    commands.append({"key": "skewed", "kind": "custom", "start": x.START + 5, "seconds": 0.2})
    (bt.folder / "build.json").write_text(json.dumps({"commands": commands}))
    bt.run("import", "build.json")
    chain = [line for line in bt.run("summary").stdout.splitlines() if line.startswith("chain")]
    assert len(chain) == 11 and "all 50 commands" in chain[0] and "49.o" in chain[1]
    assert bt.run("summary", topic="chain").stdout.count(".o") == 50
    assert sum(row["topic"] == "chain" for row in bt.view("summary")) == 50
    assert topic(bt, "idle") == {}


def test_memory_that_ran_together_and_a_safe_j(bt):
    rows = [("a.o", 0, 6), ("b.o", 5, 3), ("c.o", 20, 4), ("d.o", 20, 1)]
    commands = [
        {"key": key, "kind": "compile", "start": x.START + at, "seconds": 10, "peak_rss": gib * GIB}
        for key, at, gib in rows
    ]
    (bt.folder / "build.json").write_text(json.dumps({"commands": commands}))
    bt.run("import", "build.json")
    totals = topic(bt, "total", memory=12)
    assert (totals["peak memory together"], totals["safe -j"]) == (9 * GIB, 2)
    assert topic(bt, "memory", top=1) == {"a.o": 6 * GIB}
    assert "safe -j" not in topic(bt, "total")


def test_totals_by_label_type_and_folder(bt):
    core = x.command("o/a.o", 3000, source="/ci/src/lib/a.c")
    app = x.command("o/b.o", 1000, source="/ci/src/b.c", size=900)
    library = x.target("core", core, kind="STATIC_LIBRARY", tags=["hot", "all"])
    enclosing = x.command(None, 9000, kind="CmakeBuild")
    x.store(bt, x.build_xml(library, x.target("app", app, tags=["all"]), loose=enclosing))
    assert topic(bt, "label") == {"all": 4, "hot": 3}
    assert topic(bt, "type") == {"library": 3, "executable": 1}
    assert topic(bt, "folder") == {"lib": 3, ".": 1}
    assert topic(bt, "target") == {"core": 2.5, "app": 0.5}
    assert topic(bt, "output", top=1) == {"o/b.o": 900}


def test_flaky_tests_and_those_near_their_time_out(bt):
    timed_out = x.measurement("Exit Code", "Timeout", "text/string")
    for run, commit in enumerate("abcdee"):
        tests = [
            x.test("slow", 600, status="failed", body=timed_out)
            if run == 1
            else x.test("slow", 500),
            x.test("flips", status=["passed", "failed"][run % 2 if run < 4 else 0]),
            x.test("retried", status="failed" if run == 4 else "passed"),
            x.test("broke", status="failed" if run > 1 else "passed"),
        ]
        x.store(bt, x.test_xml(*tests, stamp=run, start=x.START + run * 1000), commit=commit)
    assert topic(bt, "flaky") == {"flips": 4, "retried": 2}
    [near] = bt.view("summary", topic="timeout")
    assert (near["key"], near["note"]) == ("slow", "83 % of its time-out of 10 min 00 s")
    assert topic(bt, "test", top=1) == {"slow": 500}


def test_cache_hits_are_told_from_changes_in_the_code(bt):
    for n in range(1, 5):
        bt.run("import", CASES / "ninja-cache-hits" / f"{n}.ninja_log", commit=f"c{n}")

    def differences(commit):
        rows = [row for row in bt.view("compare", commit=commit) if row["step"] != "section"]
        return [(row["key"], row["delta"], row["cause"]) for row in rows if abs(row["delta"]) > 1]

    assert {cause for *_, cause in differences("c2")} == {"cache"}
    assert differences("c3") == [("", 30.163, "cache"), ("a.o", 30.16, "cache")]
    assert differences("c4")[1:] == [("b.o", 21, "code"), ("b.o", 19.962, "cache")]
    assert [(row["file"], row["commit"], round(row["delta"])) for row in bt.view("changes")] == [
        ("b.o", "c4", 21)
    ]


def import_case(bt, name):
    def table(file):
        return list(csv.DictReader((CASES / name / file).open(), delimiter="\t"))

    parents = {row["commit"]: row["parent"] for row in table("commits.tsv")}
    for run in table("runs.tsv"):
        record = {
            "schema": 1,
            "sha": run["commit"],
            "parent_sha": parents[run["commit"]],
            "branch": run.get("branch"),
            "ts": x.START + 1000 * int(run["arrival"]),
            "exit_code": int(run["status"] != "ok"),
            "total_seconds": int(run["build_s"]),
            "repository_url": "https://forge.example/group/app",
            "sections": [],
        }
        bt.run("import", "-", stdin=json.dumps(record))


def test_skipped_commits_give_a_range(bt):
    import_case(bt, "history-late-and-gaps")
    [row] = bt.view("changes")
    assert (row["previous_commit"], row["commit"], row["delta"]) == ("c4", "c7", 50)
    assert row["suspects"] == ["c6", "c7"]  # nothing here names c6's parent
    assert row["url"] == "https://forge.example/group/app/-/compare/c4...c7"
    assert "one of the commits in c4..c7" in row["explanation"]


def test_a_failed_run_is_no_baseline(bt):
    import_case(bt, "history-rerun")
    assert bt.view("changes") == []


def test_builds_are_compared_along_their_ancestry(bt):
    import_case(bt, "history-force-push")
    assert bt.view("compare", commit="new4", step="build")[0]["delta"] == 0
    assert bt.view("compare", commit="topic1", step="build")[0]["delta"] == 29
    assert [row["commit"] for row in bt.view("changes")] == ["c3"]


def test_a_critical_path_through_files_that_no_command_made(bt):
    case = CASES / "ninja-critical-path"
    (bt.folder / "graph.tsv").write_text(
        "output\tinputs\n" + "c.o\tphony\napp\tc.o\ngen.h\tb.o\nphony\tgen.h\tx.c\n"
    )
    bt.run("import", case / "in.ninja_log", "graph.tsv")
    assert list(topic(bt, "chain")) == ["b.o", "gen.h", "c.o", "app"]


def test_commands_without_a_start_count_whole(bt):
    commands = [{"key": "a.o", "kind": "compile", "target": "core", "seconds": 7}]
    (bt.folder / "build.json").write_text(json.dumps({"commands": commands}))
    bt.run("import", "build.json")
    assert (topic(bt, "command"), topic(bt, "target")) == ({"a.o": 7}, {"core": 7})


def test_a_test_that_drifts_towards_a_stated_time_out(bt):
    limit = x.measurement("Timeout", 100)
    for run, seconds in enumerate([40, 60]):
        tests = x.test("grows", seconds, body=limit), x.test("steady", 60, body=limit)
        x.store(bt, x.test_xml(*tests, stamp=run, start=x.START + run * 1000))
    assert topic(bt, "timeout") == {"grows": 60}
