"""`copy` and `backup` give a whole store, as of one moment."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CAPTURES, Buildtrend
from server_harness import Server
from store_contents import contents, count, fill
from timings_data import record, write_lines


def beside(bt, name):
    return Buildtrend(bt.folder, bt.folder / name)


def all_rows(bt):
    """Of an SQLite store, its sequences too."""
    tables = bt.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: sorted(bt.sql(f"SELECT * FROM {name}"), key=repr) for (name,) in tables}


def test_a_round_trip_through_postgresql_changes_nothing(bt, postgres_url):
    captures = ("ninja-instrumented", "odd-tests", "compile-failure-launchers", "upload")
    fill(bt, [1, 2])
    bt.run("prune", keep_builds=1)
    bt.sql("UPDATE sqlite_sequence SET seq = 500 WHERE name = 'builds'")
    bt.sql("INSERT INTO kept_findings VALUES (1, 0, '{}')")
    bt.sql("INSERT INTO sessions (sha256, token_id) VALUES ('ab', 1)")
    bt.run("import", *(CAPTURES / name for name in captures))
    bt.run("import", write_lines(bt.folder / "history.jsonl", record(1, 0.1 + 0.2)))
    there, back = Buildtrend(bt.folder, postgres_url), beside(bt, "back.db")

    assert "copied 7 builds" in bt.run("copy", bt.db, there.db).stderr
    bt.run("copy", **{"from": there.db, "to": back.db})
    assert contents(there) == contents(bt)
    assert all_rows(back) == all_rows(bt)


@pytest.mark.both_engines
def test_no_id_is_given_twice_after_a_copy(bt):
    source, back = beside(bt, "source.db"), beside(bt, "back.db")
    fill(source, [1, 2])
    source.sql("UPDATE sqlite_sequence SET seq = 300 WHERE name = 'builds'")
    source.run("copy", bt.db)
    bt.run("copy", back.db)
    for store in (bt, back):
        fill(store, [3], project="new")
        assert [row["id"] for row in store.view("builds")] == [301, 2, 1]


@pytest.mark.both_engines
def test_a_target_that_is_not_empty_is_left_alone(bt):
    source = beside(bt, "source.db")
    fill(source, [1, 2])
    fill(bt, [3])
    before = contents(bt)
    for origin in (source, bt):
        assert "is not empty" in bt.run("copy", origin.db, bt.db, status=1).stderr
    assert contents(bt) == before


@pytest.mark.both_engines
def test_a_copy_that_fails_leaves_nothing_and_can_be_run_again(bt):
    source = beside(bt, "source.db")
    fill(source, [1])
    source.sql("ALTER TABLE blobs ADD COLUMN extra TEXT")
    assert "extra" in source.run("copy", to=bt.db, status=1).stderr
    assert count(bt, "builds") == count(bt, "projects") == 0

    source.sql("ALTER TABLE blobs DROP COLUMN extra")
    source.sql('CREATE TABLE "old builds" AS SELECT 1')
    assert "leaving out the table 'old builds'" in source.run("copy", to=bt.db).stderr
    assert contents(bt) == contents(source)


def check_snapshots_during_imports(bt, subcommand):
    fill(bt, [0])
    copies = []
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(fill, bt, range(1, 21), commands=500)
        while not importing.done() or not copies:
            copies.append(beside(bt, f"copy-{len(copies)}.db"))
            bt.run(subcommand, copies[-1].db)
        importing.result()
    for copy in copies:
        assert copy.sql("PRAGMA integrity_check") == [("ok",)]
        totals = copy.sql("SELECT sum(commands), sum(tests) FROM builds")
        assert totals == [(count(copy, "commands"), count(copy, "tests"))]
        assert not copy.sql("SELECT blob_id FROM files EXCEPT SELECT id FROM blobs")


@pytest.mark.both_engines
def test_a_copy_during_imports_holds_only_whole_parts(bt):
    check_snapshots_during_imports(bt, "copy")


def test_a_backup_during_imports_holds_only_whole_parts(bt):
    check_snapshots_during_imports(bt, "backup")


def test_a_backup_has_what_is_still_in_the_log_and_is_a_store_like_the_first(bt):
    backup = beside(bt, "back up?.db")
    with Server(bt):
        (bt.folder / "buildtrend.db").chmod(0o600)
        for number in (1, 2):
            fill(bt, [number])
            bt.run("backup", out=backup.db)
    assert [(path.name, path.stat().st_mode & 0o777) for path in bt.folder.glob("back*")] == [
        ("back up?.db", 0o600)
    ]
    assert all_rows(backup) == all_rows(bt)
    assert backup.sql("PRAGMA journal_mode") == [("wal",)]
    assert backup.sql("PRAGMA auto_vacuum") == bt.sql("PRAGMA auto_vacuum")


def test_a_backup_replaces_neither_the_store_nor_one_in_use(bt):
    fill(bt, [1])
    before = all_rows(bt)
    (bt.folder / "link.db").symlink_to(bt.db)
    for name in (bt.db, "./buildtrend.db", "link.db", "buildtrend.db-wal"):
        assert "is the store itself" in bt.run("backup", name, status=2).stderr
    with Server(beside(bt, "live.db")):
        assert "is in use" in bt.run("backup", "live.db", status=1).stderr
    assert "cannot write missing/b.db" in bt.run("backup", "missing/b.db", status=1).stderr
    assert all_rows(bt) == before


def test_postgresql_is_backed_up_by_other_means(tmp_path, postgres_url):
    bt = Buildtrend(tmp_path, postgres_url)
    fill(bt, [1])
    assert "pg_dump" in bt.run("backup", "b.db", status=2).stderr
    assert not list(tmp_path.glob("b.db*"))


@pytest.mark.parametrize("words", ["copy", "copy a b c", "copy --db=a b c", "backup", "backup a b"])
def test_wrong_operands_make_no_file(bt, words):
    assert "name one" in bt.run(*words.split(), status=2).stderr
    assert not list(bt.folder.iterdir())
