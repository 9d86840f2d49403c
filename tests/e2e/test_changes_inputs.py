"""`changes`, `compare` and `summary` on other inputs and metrics, and on stores that lack data."""

import json
import random
import re

import ctest_xml as x
import pytest
from harness import CASES
from server_harness import bearer, make_token
from slow_history import AT, brief, sha, since, store_history
from timings_data import make_repository, record, write_lines

MIB = 1 << 20
SECTIONS = {"Fetch": 20, "Configure": 60, "Build": 400, "Test": 200, "Docs": 50}


def store_sections(bt, factor, commits=20, runner=lambda commit: None):
    noise, records = random.Random(3), []
    for commit in range(commits):
        sections = [
            {"name": name, "depth": 0, "parent": "", "seconds": usual * scale * jitter}
            for name, usual in SECTIONS.items()
            if (jitter := noise.lognormvariate(0, 0.02)) and (scale := factor(commit, name))
        ]
        total = sum(section["seconds"] for section in sections)
        records.append(
            record(commit, total, sha=sha(commit), sections=sections, runner=runner(commit))
        )
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))


def new_runner(commit):
    return "new" if commit >= AT else "old"


def test_sections_that_all_slowed_are_the_machine_only_with_a_reason(bt):
    store_sections(bt, since(1.4, ""))
    assert brief(bt.view("changes")) == [("build", "", "unknown")]
    assert ": unclear" in bt.run("check", commit=sha(AT)).stdout
    store_sections(bt, since(1.4, ""), runner=new_runner)
    [row] = bt.view("changes")
    assert (row["cause"], row["basis"]) == ("machine", "inferred")
    assert row["explanation"].endswith("it ran on `new`, not `old`.")
    assert ": passed" in bt.run("check", commit=sha(AT)).stdout


def test_two_sections_that_grew_are_both_named_in_one_finding(bt):
    store_sections(bt, lambda *where: since(1.2, "Build")(*where) * since(1.5, "Test")(*where))
    [row] = bt.view("changes")
    assert re.search("of that is section `Test`, and .* is section `Build`.$", row["explanation"])
    assert sum(part["delta"] for part in row["parts"]) == pytest.approx(row["delta"])
    assert row["delta"] == pytest.approx(180, rel=0.1)


def test_a_renamed_section_is_no_change(bt):
    sections = [[{"name": name, "depth": 0, "parent": "", "seconds": 100.5}] for name in "AB"]
    runs = (record(n, 100.5, sections=sections[n >= AT]) for n in range(16))
    bt.run("import", write_lines(bt.folder / "history.jsonl", *runs))
    assert bt.view("changes") == bt.view("changes", step="section") == []
    assert ": passed" in bt.run("check", build=AT + 1).stdout


@pytest.mark.parametrize("at", [AT, AT + 1, AT + 5])
@pytest.mark.parametrize(("pace", "slower"), [(1.4, 1.5), (1.4, 1.2), (0.7, 1.8)])
def test_a_change_of_machine_hides_no_slower_section(bt, pace, slower, at):
    machine, real = since(pace, ""), since(slower, "Build", at=at)
    store_sections(bt, lambda *where: machine(*where) * real(*where), runner=new_runner)
    rows = bt.view("changes")
    assert [row["commit"] for row in rows if row["cause"] == "machine"] == [sha(AT)]
    assert [row["commit"] for row in rows if row["cause"] != "machine"] == [sha(at)]
    [row] = bt.view("changes", step="section")
    assert (row["key"], row["cause"], row["commit"]) == ("Build", "code", sha(at))
    assert row["ratio"] == pytest.approx(slower, rel=0.05)


def test_a_pool_of_unlike_runners_hides_no_slower_section(bt):
    def factor(commit, key):
        runner = 1.5 if random.Random(commit).random() < 0.4 else 1
        return runner * since(1.3, "Build", at=20)(commit, key)

    store_sections(bt, factor, commits=40)
    rows = bt.view("changes", step="section")
    assert [(row["key"], row["commit"]) for row in rows] == [("Build", sha(20))]


@pytest.mark.parametrize("gradual", [True, False])
def test_a_faint_change_of_everything_in_a_long_history_is_one_finding(bt, gradual):
    noise = random.Random(2)

    def factor(commit, _):
        done = commit / 300 if gradual else commit >= 150
        return (1 + 0.15 * done) * noise.lognormvariate(0, 0.035)

    store_sections(bt, factor, commits=300)
    [row] = bt.view("changes")
    assert (row["step"], row["cause"], row["gradual"]) == ("build", "unknown", gradual)
    assert row["ratio"] == pytest.approx(1.15, abs=0.03)


def test_a_commit_that_is_no_hash_is_named_in_full_and_found_in_any_case(bt):
    tags = [f"releasé-2.{n}" for n in range(12)]
    records = (record(n, 100.5 if n < 6 else 150.5, sha=tag) for n, tag in enumerate(tags))
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))
    [row] = bt.view("changes", step="build", commit="RELEASé-2.6")
    assert row["explanation"].startswith("Since releasé-2.6 the build")
    assert "gcc on alder at releasé-2.11: passed" in bt.run("check").stdout
    assert "releasé-2.11" in bt.run("builds").stdout


def test_builds_without_commits_are_named_by_their_ids(bt):
    for day in range(12):
        seconds = 100 if day < 6 else 150
        x.store(bt, x.build_xml(stamp=day, start=x.START + day * 86_400, seconds=seconds))
    [row] = bt.view("changes")
    assert row["explanation"].startswith("Since build 7 the build takes 50 s longer.")


def test_a_mistyped_comparison_is_refused(bt):
    store_sections(bt, since(1), commits=2)
    assert "'Biuld'" in bt.run("compare", within="Biuld", status=1).stderr
    assert "'secnds'" in bt.run("compare", metric="secnds", status=1).stderr


def test_a_move_of_everything_is_still_one_finding_once_pruned(bt):
    store_history(bt, factor=since(1.4, "t", "check", at=5))
    bt.run("prune", keep_builds=4)
    assert brief(bt.view("changes")) == [("build", "", "unknown")]


def test_sections_that_come_and_go(bt):
    def factor(commit, key):
        return not (key == "Test" and commit < 6 or key == "Docs" and commit >= 13)

    store_sections(bt, factor)
    rows = bt.view("changes", step=["build", "section"])
    assert len(bt.view("changes")) == 2
    assert sorted(
        ((*brief([row])[0], row["commit"]) for row in rows), key=lambda it: (it[3], it[0])
    ) == [
        ("build", "", "added", sha(6)),
        ("section", "Test", "added", sha(6)),
        ("build", "", "removed", sha(13)),
        ("section", "Docs", "removed", sha(13)),
    ]


def test_a_section_that_runs_now_and_then_is_no_change(bt):
    store_sections(bt, lambda commit, key: key != "Docs" or commit % 5 == 2)
    assert bt.view("changes") == []


@pytest.mark.parametrize("metric", ["size", "peak_rss"])
def test_size_and_memory(bt, metric):
    for commit in range(8):
        commands = [
            {
                "key": f"{name}.o",
                "kind": "compile",
                "target": "core",
                "seconds": 2,
                metric: (150 if name == "b" and commit >= 6 else 100) * MIB,
            }
            for name in "abc"
        ]
        linked = sum(command[metric] for command in commands) if metric == "size" else MIB
        commands.append({"key": "libcore.a", "kind": "link", "target": "core", metric: linked})
        (bt.folder / "build.json").write_text(json.dumps({"commands": commands}))
        bt.run("import", "build.json", commit=sha(commit), start=x.START + commit * 1000)
    assert bt.view("changes") == []
    rows = [
        row
        for row in bt.view("changes", metric=metric, step=["target", "command"])
        if row["key"] != "libcore.a"
    ]
    assert [(row["key"], row["commit"], row["delta"], row["file"]) for row in rows] == [
        ("b.o", sha(6), 50 * MIB, "b.o"),
        ("core", sha(6), 50 * MIB, "b.o"),
    ]
    assert [(row["key"], row["file"]) for row in bt.view("changes", metric=metric)] == [
        ("core", "b.o")
    ]
    rows = bt.view("compare", commit=sha(6), metric=metric, step="command", match=".o")
    assert {row["key"]: row["delta"] for row in rows} == {"a.o": 0, "b.o": 50 * MIB, "c.o": 0}


def test_an_incremental_ninja_build_is_no_speed_up(bt):
    lines = (CASES / "ninja-incremental" / "two-builds.ninja_log").read_text().splitlines(True)
    for commit, count in enumerate([4, len(lines)]):
        (bt.folder / "log").write_text("".join(lines[:count]))
        bt.run("import", "log", commit=sha(commit))
    rows = {row["key"]: row for row in bt.view("compare")}
    assert rows[""]["cause"] == "cache" and "do not compare" in rows[""]["note"]
    assert (rows["b.o"]["after"], rows["b.o"]["cause"]) == (None, "cache")


@pytest.mark.both_engines
def test_pruned_builds_are_called_so(bt):
    store_history(bt, factor=since(5, "t2/f1"))
    bt.run("prune", keep_builds=16 - AT)
    rows = bt.view("changes")
    assert brief(rows) == [("build", "", "code")] and "is target `t2`" in rows[0]["explanation"]
    assert {part["step"] for row in rows for part in row["parts"]} == {"target"}

    for builds in ({"base": AT, "build": AT + 1}, {"base": AT + 1, "build": AT}):
        rows = bt.view("compare", **builds)
        assert {(row["step"], row["cause"]) for row in rows if row["cause"]} == {
            ("build", "code"),
            ("target", "code"),
        }
        assert f"build {AT} was pruned" in rows[0]["note"] and rows[1]["key"] == "t2"
    assert "pruned" in bt.view("summary", build=1)[0]["note"]
    assert bt.view("summary", build=1, topic="target")[0]["key"] == "t5"
    assert "was pruned" in bt.run("summary", build=1, topic="chain", status=1).stderr
    assert "was pruned" in bt.run("compare", build=AT + 1, step="test", status=1).stderr


def test_a_heavy_header_is_the_file_to_blame(bt):
    noise = random.Random(5)
    for commit in range(14):
        total = 0
        for unit in range(12):
            header = (2_500_000 if commit >= AT else 300_000) * noise.lognormvariate(0, 0.03)
            own = 3_000_000 * noise.lognormvariate(0, 0.03)
            events = [
                {"ph": "X", "ts": 0, "dur": round(micros), "name": name, "args": {"detail": detail}}
                for name, detail, micros in [
                    ("Source", "heavy.h", header),
                    ("ExecuteCompiler", "", header + own),
                ]
            ]
            start = (x.START + commit * 1000) * 10**6 + total
            total += round(header + own)
            trace = {"traceEvents": events, "beginningOfTime": start}
            write_lines(bt.folder / "build" / f"u{unit}.cpp.json", trace)
        bt.run("import", "build", commit=sha(commit))
    rows = bt.view("changes")
    assert brief(rows) == [("build", "", "code")]
    assert brief(bt.view("changes", step="header")) == [("header", "heavy.h", "code")]
    assert (rows[0]["file"], rows[0]["commit"]) == ("heavy.h", sha(AT))
    assert rows[0]["explanation"].endswith("of that is header `heavy.h`.")
    assert "machine" not in {row["cause"] for row in bt.view("compare", commit=sha(AT))}


def busy_machines_trace(unit, has_heavy, pace, flicker, noise):
    """All units include base.h, most through outer.h. The commit puts heavy.h into base.h."""
    events, now = [], 0

    def parse(name, own, *included):
        nonlocal now
        start = now
        now += round(10 * own * pace * noise.lognormvariate(0, 0.05))
        for header in included:
            parse(*header)
        kind = "Source" if name else "ExecuteCompiler"
        events.append(
            {"ph": "X", "ts": start, "dur": now - start, "name": kind, "args": {"detail": name}}
        )

    heavy = [("heavy.h", 100_000, ("inner.h", 120_000))] * has_heavy
    base = ("base.h", 30_000, *heavy)
    plain = [(f"plain{number}.h", 8_000) for number in range(12)]
    plain += [(f"tiny{number}.h", 50 * flicker[number]) for number in range(len(flicker))]
    parse("", 60_000, ("outer.h", 5_000, base) if unit else base, *plain)
    return events, now


def test_a_heavy_header_shows_through_a_busy_machine(bt):
    noise = random.Random(1)
    for commit, pace in enumerate([1, 2.05, 1.9, 1.1, 1.4, 1.45, 1.4, 1.3]):
        start = (x.START + commit * 1000) * 10**6
        flicker = [noise.lognormvariate(0, 0.4) for _ in range(30)]
        for unit in range(10):
            events, length = busy_machines_trace(unit, commit >= 5, pace, flicker, noise)
            trace = {"traceEvents": events, "beginningOfTime": start}
            write_lines(bt.folder / "build" / f"u{unit}.c.json", trace)
            start += length
        bt.run("import", "build", commit=sha(commit))
        if commit == 5:
            assert re.search(
                r"header `heavy.h`.* through `base.h`", bt.run("check", status=3).stdout
            )
    assert {band[0] for row in bt.view("stack") for band in row["bands"]} == {"Build"}
    rows = bt.view("changes")
    assert (rows[0]["step"], rows[0]["commit"], rows[0]["file"]) == ("build", sha(5), "heavy.h")
    assert rows[0]["explanation"].endswith("which is new; it seems to come in through `base.h`.")
    assert {row["key"] for row in bt.view("changes", step="header")} == {"base.h", "outer.h"}
    assert all(row["delta"] > 0 for row in rows)
    assert re.search(
        r"heavy.h +- +3\d\.\d s +3\d\.\d s", bt.run("compare", build=6, step="header").stdout
    )


@pytest.mark.sqlite_only
def test_a_repository_names_every_suspect_whichever_job_told_of_it(bt, server):
    names = [f"c{n}" for n in range(1, 11)]
    shas = make_repository(bt.folder / "repo", dict(zip(names, [None, *names], strict=False)))
    records = [
        record(n, 100 + 50 * (n > 4) + n % 2, sha=shas[f"c{n}"]) for n in (1, 2, 3, 4, 7, 8, 9, 10)
    ]
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))
    assert server.view("changes", step="build")[0]["suspects"] == [shas["c7"]]
    other = record(10, sha=shas["c10"], job="other")
    bt.run("import", write_lines(bt.folder / "other.json", other), repo="repo")
    [row] = server.view("changes", step="build")
    assert row["suspects"] == [shas["c5"], shas["c6"], shas["c7"]]


@pytest.mark.both_engines
def test_stores_with_no_build_and_with_one(bt, server):
    assert server.view("changes") == bt.view("changes") == []
    for view in ("compare", "summary"):
        assert "no build" in bt.run(view, status=1).stderr
    store_history(bt, 1)
    assert bt.view("changes") == []
    assert "no earlier build" in bt.run("compare", status=1).stderr
    assert bt.view("summary")[0]["key"] == "whole build"


def test_a_private_projects_changes_stay_hidden_once_they_are_kept(bt, server):
    bt.run("project", "create", "default", visibility="private")
    store_history(bt, factor=since(5, "t2/f1"))
    x.store(bt, x.build_xml(), project="open")
    token = make_token(bt, role="read", project="default")
    assert len(server.get("/api/changes", headers=bearer(token)).json()) == 1
    for params in ({}, {"project": "default"}, {"build": 1}):
        assert server.view("changes", **params) == []
    assert "t2" not in server.get("/api/compare?base=1&build=17", status=404).text


def test_a_section_opens_into_its_parts_and_the_rest(bt):
    def build(number, seconds, link):
        inner = {"name": "Link", "depth": 1, "parent": "Build", "seconds": link}
        outer = {"name": "Build", "depth": 0, "parent": "", "seconds": seconds}
        return record(number, seconds + number, sections=[inner, outer])

    bt.run("import", write_lines(bt.folder / "history.jsonl", build(1, 50, 10), build(2, 80, 35)))
    for choice, deltas in [
        ({}, {"Build": 30, "(outside sections)": 1}),
        ({"within": "Build"}, {"Build/Link": 25, "(outside sections)": 5}),
    ]:
        rows = bt.view("compare", step="section", **choice)
        assert {row["key"]: row["delta"] for row in rows} == deltas
