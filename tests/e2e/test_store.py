"""What goes into the store comes back, and parts join into builds by the rules."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import ctest_xml as x
import pytest
from harness import CAPTURES

pytestmark = pytest.mark.both_engines


def keyed(rows, column, key="key"):
    return {row[key]: row[column] for row in rows}


def compiled_in(top, stamp):
    source = f"{top}/src/a.c"
    line = f"cc -I{top}/src -I{top}/build -o a.o -c {source}"
    compile_a = x.command("a.o", source=source, command=line, workingDir=f"{top}/build")
    no_output = x.command(None, source=f"{top}/src/b.c", workingDir=f"{top}/build")
    return x.build_xml(x.target("app", compile_a, no_output), top=top, stamp=stamp)


def test_keys_and_stored_text_survive_a_moving_checkout(bt):
    x.store(bt, compiled_in("/one", "s1"), compiled_in("/two/deeper", "s2"))
    for build, top in ((1, "/one"), (2, "/two/deeper")):
        first, second = bt.view("commands", build=build)
        assert (first["key"], second["key"]) == ("a.o", "b.c")
        assert first["command"] == f"cc -I{top}/src -I{top}/build -o a.o -c {top}/src/a.c"
        assert (first["source"], first["working_dir"]) == (f"{top}/src/a.c", f"{top}/build")
    assert bt.sql("SELECT count(*) FROM steps") == [(3,)]
    assert bt.sql("SELECT count(*) FROM forms") == [(3,)]


def test_makefiles_and_ninja_give_the_same_keys(bt):
    bt.run("import", CAPTURES / "ninja-instrumented", CAPTURES / "makefiles-verbose-instrumented")
    ninja, make = (set(keyed(bt.view("commands", build=n, kind="compile"), "kind")) for n in (1, 2))
    assert "core/CMakeFiles/demo_math.dir/square.c.o" in ninja
    assert make == ninja


def test_a_source_that_moves_under_the_same_output_is_kept_for_each_build(bt):
    sources = ["/ci/src/old.c", "/ci/src/new.c", None, "/ci/src/old.c"]
    for stamp, source in enumerate(sources):
        x.store(bt, x.build_xml(x.target("t", x.command("a.o", source=source)), stamp=stamp))
    assert [bt.view("commands", build=n + 1)[0]["source"] for n in range(4)] == sources


def test_repeats_are_numbered_by_start_and_sized_once(bt):
    links = [
        x.command("l.a", 30, kind="Link", at=20, size=500),
        x.command("l.a", 10, kind="Link", at=0, size=0),
        x.command("l.a", 20, kind="Link", at=10, size=500),
    ]
    x.store(bt, x.build_xml(x.target("l", *links, kind="STATIC_LIBRARY")))
    rows = bt.view("commands")
    assert [(row["key"], row["seconds"], row["size"]) for row in rows] == [
        ("l.a#3", 0.03, 500),
        ("l.a", 0.01, None),
        ("l.a#2", 0.02, None),
    ]
    assert {row["outputs"][0]["name"] for row in rows} == {"l.a"}
    (target,) = bt.view("targets")
    assert (target["commands"], target["seconds"], target["size"]) == (3, 0.06, 500)


def test_several_outputs_keep_their_own_sizes(bt):
    sizes = {"a.h": 7, "a.c": 0, "huge": 5 << 30}
    x.store(bt, x.build_xml(loose=x.command(sizes, kind="Custom", body=x.measurement("m", "1.50"))))
    (row,) = bt.view("commands")
    assert keyed(row["outputs"], "size", "name") == {"a.h": 7, "a.c": None, "huge": 5 << 30}
    assert (row["size"], row["measurements"]) == (7 + (5 << 30), {"m": 1.5})


def test_a_later_part_adds_to_a_target_and_takes_no_key_twice(bt):
    first = x.build_xml(x.target("t", x.command("a.o", 1000), tags=["x"]))
    second = x.build_xml(x.target("t", x.command("a.o", 500), tags=["x"]), Append="true")
    x.store(bt, first, second)
    assert keyed(bt.view("commands"), "seconds") == {"a.o": 1, "a.o#2": 0.5}
    (target,) = bt.view("targets")
    assert (target["commands"], target["seconds"], target["labels"]) == (2, 1.5, ["x"])


def test_a_new_part_for_a_finished_build_starts_another_and_repeats_change_nothing(bt):
    for _ in range(2):
        bt.run("import", CAPTURES / "reused-tree")
        bt.run("import", CAPTURES / "reused-tree-again")
        builds = bt.view("builds")
        assert [(row["tests"], row["finished"]) for row in builds] == [(6, True), (6, True)]


def test_writers_take_turns_even_on_a_new_store(bt):
    def import_one(number):
        path = bt.folder / f"{number}.xml"
        path.write_text(x.build_xml(x.target(f"t{number}", x.command(f"{number}.o"))))
        bt.run("import", path)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(import_one, range(8)))
    assert [(row["targets"], row["commands"]) for row in bt.view("builds")] == [(8, 8)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE TABLE buildtrend_schema AS SELECT 999 AS version", "schema version 999"),
        ("CREATE TABLE invoices (id)", "not a buildtrend store"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(bt, sql, message):
    path = bt.folder / "other.db"
    sqlite3.connect(path).executescript(sql).connection.close()
    before = path.read_bytes()
    assert message in bt.run("import", CAPTURES / "append", db=path, status=1).stderr
    assert path.read_bytes() == before


def test_reading_makes_no_store(bt):
    assert "no store at" in bt.run("builds", db="missing.db", status=1).stderr
    assert not (bt.folder / "missing.db").exists()


@pytest.mark.once
@pytest.mark.sqlite_only
def test_a_store_on_a_network_file_system_has_no_write_ahead_log(bt):
    source = "#include <sys/vfs.h>\nint statfs64(const char *p, struct statfs64 *s) "
    source += "{ s->f_type = 0x6969; return 0; }"
    shim = bt.folder / "nfs.so"
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-xc", "-", "-o", shim],
        input=source,
        text=True,
        check=True,
    )
    bt.env["LD_PRELOAD"] = str(shim)
    x.store(bt, compiled_in("/a", "2-Nightly"))
    assert (bt.sql("PRAGMA journal_mode"), len(bt.view("builds"))) == ([("delete",)], 1)
