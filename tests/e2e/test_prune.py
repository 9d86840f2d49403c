"""Pruning drops old builds' detail, keeps the rest, and frees the space."""

import time
from concurrent.futures import ThreadPoolExecutor

import ctest_xml as x
import pytest
from harness import Buildtrend
from store_contents import DAY, DETAIL_VIEWS, build_contents, contents, count, fill, parts
from timings_data import record, write_lines

pytestmark = pytest.mark.both_engines


def pruned(bt):
    return sorted(row["id"] for row in bt.view("builds") if row["pruned"])


def size(bt):
    if not bt.db.startswith("postgresql://"):
        return sum(path.stat().st_size for path in bt.folder.glob("buildtrend.db*"))
    tables = "pg_stat_user_tables"
    return int(bt.sql(f"SELECT sum(pg_total_relation_size(relid)) FROM {tables}")[0][0])


def test_detail_goes_and_totals_stay(bt):
    fill(bt, [3, 1, 2])
    builds, (newest, *older) = contents(bt)
    trend = bt.view("trend", step="target", key="app")
    assert all(build[view] for build in older for view in DETAIL_VIEWS)

    assert "pruned 2 builds (commands: 6, tests: 4)" in bt.run("prune", keep_builds=1).stderr
    assert contents(bt) == (
        [{**row, "pruned": row["id"] != 1} for row in builds],
        [newest, *({**build, **dict.fromkeys(DETAIL_VIEWS, [])} for build in older)],
    )
    assert bt.view("trend", step="target", key="app") == trend
    assert [row["build"] for row in bt.view("trend", step="command", key="main.o")] == [1]
    assert "pruned 0 builds" in bt.run("prune", keep_builds=1).stderr


def test_sections_and_their_trend_stay(bt):
    bt.run("import", write_lines(bt.folder / "history.jsonl", record(1, 100), record(2, 200)))
    bt.run("prune", keep_builds=0)
    assert [row["value"] for row in bt.view("trend", step="section", key="Build")] == [100, 200]


def test_nothing_unused_is_left_and_nothing_used_is_taken(bt):
    fill(bt, [1, 2, 3])
    bt.run("prune", keep_builds=1)
    fill(bt, [4])
    fresh = Buildtrend(bt.folder, bt.folder / "fresh.db")
    fill(fresh, [3, 4])
    for table in ("blobs", "steps", "forms", "commands", "tests", "diagnostics", "files"):
        assert count(bt, table) == count(fresh, table), table
    for view, options in (("commands", {}), ("tests", {"columns": "name,output"})):
        for build in (1, 2):
            expected = fresh.view(view, build=build, **options)
            assert bt.view(view, build=build + 2, **options) == expected


def test_either_rule_keeps_a_build_and_each_job_counts_for_itself(bt):
    now = int(time.time())
    for name, ages in (("busy", [40, 3, 2, 1]), ("idle", [90, 80, 70])):
        for age in ages:
            fill(bt, [age], name=name, start=now - age * DAY)
    fill(bt, [1, 2, 3], project="other", start=now - 100 * DAY)

    assert "would prune 7 builds" in bt.run("prune", keep_days=30, dry_run=True).stderr
    assert pruned(bt) == []
    bt.run("prune", keep_days=30, keep_builds=2, project="default")
    assert pruned(bt) == [1, 5]
    bt.run("prune", keep_days=30)
    assert pruned(bt) == [1, 5, 6, 7, 8, 9, 10]


def test_parts_that_come_later_bring_no_detail_back(bt):
    configure, build, tests, notes = parts(1)
    x.store(bt, configure, build)
    bt.run("prune", keep_builds=0)
    x.store(bt, configure, build, tests, notes)
    ((row,), (shown,)) = contents(bt)
    assert (row["pruned"], row["commands"], row["tests"]) == (True, 3, 2)
    assert not any(shown[view] for view in DETAIL_VIEWS)


# PostgreSQL keeps deleted rows while an older transaction is open in any of its databases.
@pytest.mark.own_cluster
def test_the_space_is_freed_beside_a_running_server(bt, server):
    fill(bt, range(1, 9), commands=2000)
    kept = server.view("commands")
    before = size(bt)
    bt.run("prune", keep_builds=1)
    assert size(bt) < before / 3
    assert server.view("commands") == kept


def test_a_partition_is_dropped_once_all_its_builds_are_pruned(tmp_path, postgres_url):
    bt = Buildtrend(tmp_path, postgres_url)
    partitions = "SELECT relname FROM pg_class WHERE relispartition AND relkind = 'r' ORDER BY 1"
    fill(bt, [1])
    bt.sql("ALTER TABLE builds ALTER id RESTART 127")
    fill(bt, [2, 3, 4])
    kept = build_contents(bt, 129)

    bt.run("prune", keep_builds=1)
    assert bt.sql(partitions) == [("commands_128",), ("tests_128",)]
    assert (count(bt, "commands"), build_contents(bt, 129)) == (3, kept)
    bt.run("prune", keep_builds=0)
    assert bt.sql(partitions) == []
    fill(bt, [5])
    assert len(bt.view("commands", build=130)) == 3


def test_submitting_and_reading_go_on_meanwhile(bt, server):
    def submit_and_read(number):
        for part in parts(number, name=f"job{number % 2}"):
            build = server.submit(part.encode()).build_id
            for view in ("commands", "tests"):
                server.view(view, build=build)

    server.submit(parts(0)[0].encode())
    with ThreadPoolExecutor(3) as pool:
        work = [pool.submit(submit_and_read, number) for number in range(1, 13)]
        while not all(job.done() for job in work):
            bt.run("prune", keep_builds=0)
    assert [job.result() for job in work] == [None] * 12
    for row in server.view("builds", match="job"):
        assert (row["commands"], row["tests"]) == (3, 2)
        assert len(server.view("commands", build=row["id"])) == (0 if row["pruned"] else 3)


@pytest.mark.parametrize(
    ("params", "status", "message"),
    [
        ({}, 2, "say what to keep"),
        ({"keep_days": -1}, 2, "takes a whole number"),
        ({"keep_days": 0, "keep_builds": ""}, 2, "--keep-builds is empty"),
        ({"keep_days": 0, "project": ""}, 2, "--project is empty"),
        ({"keep_builds": 0, "project": "typo"}, 1, "no project 'typo'"),
        ({"keep_builds": 0, "db": "typo.db"}, 1, "no store at"),
    ],
)
@pytest.mark.sqlite_only
def test_a_doubtful_call_drops_nothing(bt, params, status, message):
    fill(bt, [1])
    assert message in bt.run("prune", status=status, **params).stderr
    assert pruned(bt) == []
