"""`changes` and `compare` on histories with planted changes."""

from collections import defaultdict

import pytest
from slow_history import AT, brief, sha, since, store_history
from timings_data import record, write_lines


def test_noise_alone_gives_nothing(bt):
    store_history(bt)
    assert bt.view("changes") == []
    assert bt.run("changes").stderr == ""


def test_too_little_history_is_not_passed_off_as_no_change(bt):
    runs = [record(number, exit_code=int(number > 3)) for number in range(1, 9)]
    bt.run("import", write_lines(bt.folder / "history.jsonl", *runs))
    assert "there are only 3, since failed builds do not count" in bt.run("changes").stderr


@pytest.mark.both_engines
def test_a_slow_file_is_named_with_its_commit_and_parts_that_add_up(bt):
    store_history(bt, factor=since(5, "t2/f1"))
    assert brief(bt.view("changes")) == [("build", "", "code")]
    rows = bt.view("changes", step=["build", "target", "command"])
    assert sorted(brief(rows)) == [
        ("build", "", "code"),
        ("command", "t2/f1.o", "code"),
        ("target", "t2", "code"),
    ]
    for row in rows:
        assert (row["commit"], row["previous_commit"]) == (sha(AT), sha(AT - 1))
        assert (row["file"], row["target"]) == ("t2/f1.cpp", "t2")
        assert row["delta"] == pytest.approx(48, rel=0.1)
        sums = defaultdict(float)
        for part in row["parts"]:
            sums[part["step"]] += part["delta"]
        assert all(total == pytest.approx(row["delta"], abs=1e-4) for total in sums.values())
    [build] = bt.view("changes", step="build")
    assert build["explanation"].startswith(f"Since {sha(AT)[:7]} the build takes 50 s longer;")
    assert build["explanation"].endswith("of that is `t2/f1.cpp` in target `t2`.")


def test_a_file_that_noise_slowed_a_commit_before_all_others_blames_no_second_commit(bt):
    def factor(commit, key):
        return 2 if key.endswith(".o") and commit >= AT - (key == "t1/f1.o") else 1

    store_history(bt, factor=factor)
    assert {(row["commit"], row["cause"]) for row in bt.view("changes")} == {(sha(AT), "code")}


def test_a_target_that_only_kept_its_time_had_no_speed_up(bt):
    pace = [1, 1.5, 1, 0.9, 1.1, 1.4, 0.9, 1, 1.3, 1.1, 0.8, 1.2, 0.8, 1.3, 0.9, 1]

    def factor(commit, key):
        return pace[commit] * (1.4 if commit >= AT and not key.startswith("t0") else 1)

    store_history(bt, factor=factor)
    assert [row["key"] for row in bt.view("changes") if row["delta"] < 0] == []


def test_the_base_of_a_comparison_may_be_a_commit(bt):
    store_history(bt, 12)
    for base, build in (3, 3), (sha(9)[:7], 10), (sha(1)[:7], 2), (sha(3), 4):
        assert bt.view("compare", base=base)[0]["base"] == build
    assert "at least 4 digits" in bt.run("compare", base="ab", status=2).stderr
    assert "no build matches" in bt.run("compare", base="abcd", status=1).stderr


@pytest.mark.sqlite_only
def test_an_empty_result_says_why_also_through_a_server(bt, server):
    store_history(bt, 6)
    for view, choice, why in [
        ("commands", {"target": "t11"}, "no target 't11'; did you mean 't1'?"),
        ("headers", {}, "What its compiles read is not known"),
        ("changes", {"metric": "peak_rss"}, "no recent build has recorded peak_rss"),
        ("changes", {"key": "f1.o"}, "'match' takes a part"),
    ]:
        assert why in bt.run(view, **choice).stderr
        assert why in bt.run(view, db=server.url, **choice).stderr
    assert bt.run("commands", target="t1", kind="custom").stderr == ""


def test_a_change_in_the_two_newest_commits_is_found(bt):
    store_history(bt, factor=since(1.5, "t3", at=14))
    first = bt.view("changes", step="target")[0]
    assert (first["key"], first["commit"]) == ("t3", sha(14))


def test_a_slower_machine_is_one_finding(bt):
    store_history(bt, factor=since(1.4, "t", "check"))
    assert brief(bt.view("changes")) == [("build", "", "machine")]
    assert {row["cause"] for row in bt.view("compare", commit=sha(AT), step="target")} == {
        "machine"
    }


def test_a_slower_machine_hides_no_real_change(bt):
    machine, real = since(1.4, "t", "check"), since(2, "t1/f0")
    store_history(bt, factor=lambda *where: machine(*where) * real(*where))
    slower, code = bt.view("changes")
    assert brief([slower, code]) == [("build", "", "machine"), ("build", "", "code")]
    assert (code["file"], code["delta"]) == ("t1/f0.cpp", pytest.approx(15.4, rel=0.1))
    assert slower["after"] == code["before"]
    assert brief(bt.view("changes", step="command")) == [("command", "t1/f0.o", "code")]


def test_every_compile_slower_but_no_link_is_the_code(bt):
    store_history(bt, factor=lambda commit, key: 1.5 if commit >= AT and ".o" in key else 1)
    rows = bt.view("changes")
    assert rows[0]["step"] == "build" and {row["cause"] for row in rows} == {"code"}


@pytest.mark.parametrize("where", ["t4/f2", "t"])
def test_changed_flags_are_shown(bt, where):
    slower = since(4, where)
    store_history(bt, factor=slower, line=lambda *at: "cc -O3" if slower(*at) > 1 else "cc -O2")
    rows = bt.view("changes")
    assert [(row["cause"], row["flags"]) for row in rows] == [("flags", "removed -O2; added -O3")]
    first = bt.view("compare", commit=sha(AT), step="command")[0]
    assert (first["cause"], first["note"]) == ("flags", "removed -O2; added -O3")


def test_a_target_that_comes_or_goes(bt):
    def factor(commit, key):
        absent = key.startswith("t5") and commit < 5 or key.startswith("t0") and commit >= 11
        return None if absent else 1

    store_history(bt, factor=factor)
    rows = bt.view("changes", step="target")
    assert [(row["key"], row["cause"], row["commit"]) for row in rows] == [
        ("t5", "added", sha(5)),
        ("t0", "removed", sha(11)),
    ]


def test_incremental_builds_are_no_speed_up(bt):
    store_history(bt, factor=since(None, "t1", "t2", "t3", "t4", "t5", "t0/f3"))
    assert bt.view("changes") == []
    [build] = bt.view("compare", commit=sha(AT), step="build")
    assert build["cause"] == "cache" and "only 4 of 30 commands" in build["note"]


def test_a_reverted_change_is_no_regression(bt):
    store_history(bt, 20, lambda commit, key: 3 if 7 <= commit < 13 and key == "check4" else 1)
    rows = bt.view("changes")
    assert sorted((row["commit"], row["current"]) for row in rows) == [
        (sha(7), False),
        (sha(13), True),
    ]
    assert bt.view("changes", regressions=True) == []


def test_any_measurement_of_a_test(bt):
    store_history(bt, factor=since(2, "steps"))
    rows = bt.view("changes", metric="steps")
    assert {(row["before"], row["after"], row["commit"]) for row in rows} == {(40, 80, sha(AT))}
    assert len(rows) == 1 and "and 9 other tests changed too" in rows[0]["explanation"]
    assert len(bt.view("changes", metric="steps", step="test")) == 10


def test_a_comparison_adds_up_at_every_level(bt):
    store_history(bt, 2, since(5, "t2/f1", at=1))
    work = [sum(row["seconds"] for row in bt.view("commands", build=n)) for n in (1, 2)]
    for step, first in (("target", "t2"), ("command", "t2/f1.o")):
        rows = bt.view("compare", base=1, build=2, step=step)
        assert rows[0]["key"] == first
        assert sum(row["delta"] for row in rows) == pytest.approx(work[1] - work[0])
    assert len(bt.view("compare", within="t2", step="command")) == 5


def test_builds_of_two_jobs_compare_by_key(bt):
    store_history(bt, 1, since(None, "t0", at=0))
    bt.run("import", "part-000.xml", name="clang")
    rows = bt.view("compare", base=1, build=2, step="command")
    assert len(rows) == 25 and {(row["delta"], row["cause"]) for row in rows} == {(0, None)}


def test_the_server_answers_anew_once_a_build_arrives_or_is_pruned(bt, server):
    store_history(bt, AT, since(5, "t2/f1"))
    assert server.view("changes") == server.view("changes") == []
    store_history(bt, AT + 3, since(5, "t2/f1"))
    assert server.view("changes")[0]["commit"] == sha(AT)
    bt.run("prune", keep_builds=1)
    assert server.view("changes", step="command") == []
