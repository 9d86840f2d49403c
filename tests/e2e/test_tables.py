"""Trilinos's build stats, and plain tables in CSV and JSON."""

import json
import os
from pathlib import Path

import pytest
from harness import DATA

PUBLIC = os.environ.get("BUILDTREND_PUBLIC_DATA")
DOCUMENT = DATA.parent / "fuzz" / "seeds" / "tables.json"
STATS = """\
op,FileName,elapsed_real_time_sec,cpu_sec_user_mode,cpu_sec_kernel_mode,max_resident_size_Kb,\
FileSize,perc_cpu_used,num_waits,exit_status
g++,./packages/mesh/CMakeFiles/mesh.dir/a.cpp.o,3.5,3,0.25,2400,330,98%,7,0
g++,packages/mesh/b.o,1
g++,packages/mesh/libmesh.so.12.17,0.5,,,100,-1,?%,,1
"""
INSTRUMENTED = """<Site Name="s" BuildName="b" BuildStamp="20260105-0300-Nightly"><Build><Targets>
<Target name="z" type="STATIC_LIBRARY"><Labels><Label>a,b</Label></Labels><Commands>
<Compile command="cc -c &quot;z.c&quot;" source="/s/z.c" target="z" workingDir="/b/lib" result="0"
 timeStart="1767582000123" duration="1234" language="C" config="-x">
<Outputs><Output name="z.o" size="10"/></Outputs></Compile></Commands></Target></Targets>
<SourceDirectory>/s</SourceDirectory><BinaryDirectory>/b</BinaryDirectory></Build></Site>"""


def load(bt, content, name="in.csv", status=0, **params):
    (bt.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return bt.run("import", name, status=status, **params).stderr


def values(bt, view, columns, **params):
    return [tuple(row.values()) for row in bt.view(view, columns=columns, **params)]


def test_every_row_of_a_package_has_its_label(bt):
    paths = ["packages/a/b.o", "./packages/a/test/tool", "/b/packages/a/CMakeFiles/x.dir/c.o"]
    others = ["subpackages/a/d.o", "packages/ab/e.o", "packages/a"]
    load(bt, "FileName,elapsed_real_time_sec\n" + "".join(f"{it},1\n" for it in paths + others))
    assert len(bt.view("commands", label="a")) == len(paths)


def test_build_stats(bt):
    assert "in.csv:3: the row has 3 of 10 cells, and is left out" in load(bt, STATS)
    assert values(bt, "commands", "kind,target,seconds,cpu_seconds,peak_rss,size,result") == [
        ("compile", "mesh", 3.5, 3.25, 2400 * 1024, 330, 0),
        ("link", "mesh", 0.5, None, 100 * 1024, None, 1),
    ]
    first = bt.view("commands")[0]
    assert first["key"] == "packages/mesh/CMakeFiles/mesh.dir/a.cpp.o"
    assert first["measurements"] == {"perc_cpu_used": 98, "num_waits": 7}
    assert values(bt, "targets", "name,type,labels,seconds") == [("mesh", "library", ["mesh"], 4)]


@pytest.mark.parametrize(
    "content",
    [
        'test,seconds\n"é, ""x""",1234.5',
        'Nightly "run\n\n,\n Test , SECONDS \r\n\r\n"é, ""x""" , "1,234.5"\r\n,\r\n',
        'sep=;\rtest;seconds\r"é, ""x""";1.234,5\r',
        '\ttest\tseconds\n0\té, "x"\t1\u00a0234,5\n'.encode("utf-8-sig"),
        '```\ntest,seconds\n"é, ""x""",1234.5\nTotal,1234.5\n```\n',
        'test|seconds\n# note\ntest|seconds\né, "x"|20:34.5\n',
    ],
)
def test_csv_as_it_is_saved(bt, content):
    load(bt, content)
    assert values(bt, "tests", "name,seconds") == [('é, "x"', 1234.5)]


@pytest.mark.parametrize(
    ("rows", "seconds"),
    [("a;1.234\nb;0,5", 1234), ("a;1.234\nb;0.5", 1.234), ("a;1,234\nb;1.000,5", 1.234)],
)
def test_a_number_goes_by_its_neighbours(bt, rows, seconds):
    load(bt, f"test;seconds\n{rows}\n")
    assert bt.view("tests")[0]["seconds"] == seconds


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("test;seconds\na;1\nb;1.234\n", "3: column 'seconds': '1.234' may be 1.234 or 1234"),
        ('test,seconds\n"a\nb",1\nc,"1,234"\n', "4: column 'seconds': '1,234' may be"),
        ("test,seconds\na,1,5\n", "2: the row has 3 cells, and the header 2"),
        ("test,seconds\na,fast\n", "2: column 'seconds': 'fast' is not a number"),
        ("test,seconds\na,-1\n", "2: column 'seconds': -1 is not a number of seconds"),
        ('test,seconds\n"a,1\nb,2\n', "2: column 1: a quote is never closed"),
        ("test,seconds,Seconds\n", "1: column 'Seconds': it appears twice in the header"),
        ("name,status,seconds\na,good,1\n", "2: column 'status': \"good\" is not one of passed"),
        ("name,seconds\na,1\n", "2: this may be a target, a command or a test"),
        (
            "test,seconds\na,1\n" + "," * 20_000,
            "3: column 16385: the row is wider than the limit of",
        ),
        ("key,seconds,result\na,1,0.5\n", "2: column 'result': 0.5 is not a whole number"),
        ("target,size\na,-1\n", "2: column 'size': -1 is not a number of bytes"),
        ("test,seconds,start\na,1,noon\n", "2: column 'start': 'noon' is not a time"),
        ("test,seconds,labels\na,1,[1]\n", "2: column 'labels': [1] is not a list of strings"),
        ("test,seconds,labels\na,1,[]x\n", "2: column 'labels': 1:3: more text follows the JSON"),
        ("key,seconds,outputs\na,1,[1]\n", "2: column 'outputs': [1] is not a list of names"),
        ("test,seconds,measurements\na,1,b\n", "2: column 'measurements': \"b\" is not a JSON"),
        ("key,seconds\n,1\n", "2: a command needs a key, an output or a source"),
        ("FileName,max_resident_size_Kb\na,-1\n", "2: column 'max_resident_size_Kb': '-1' is out"),
        ("FileName,max_resident_size_Kb\na,.5\n", "2: column 'max_resident_size_Kb': '.5' is not"),
        ('{"test": "a", "seconds": NaN}', "1:26: invalid JSON"),
        ('{"test": "a", "seconds": 1,}\n', "1:28: invalid JSON"),
        ('{"test": [], "seconds": 1}', "1: column 'test': [] is not text"),
        ('{"test": "a", "seconds": 1, "Seconds": 2}', "1: column 'seconds' is given twice"),
        ('[{"test": "a", "seconds": 1}, 2]', "1: a row must be an object"),
        ('{"tests": [{"name": "a", "seconds": 1}, 2]}', "1: tests[1]: a row must be an object"),
        ('{"tests": [{"name": "a", "seconds": 1}]}\n{}', "2: give each build in a file of its own"),
        ('[{"test": "a", "seconds": 1},\n', "2:1: the JSON is cut off"),
        ('{"test": "a", "seconds": 1}\n{"test": "b", "seconds": []}', "2: column 'seconds'"),
        ('{"tests": [{"name": "a", "seconds": 1}, {}]}', "1: tests[1]: column 'name'"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(bt, content, message):
    assert f"in.csv:{message}" in load(bt, content, status=1)
    assert bt.view("builds") == []


def test_one_table_of_all_steps(bt):
    table = """step,name,seconds,cmake_type,type,labels,cells,note
target,mesh,3,Static Library,,a; b,,
target,gen,1,,custom,,,
test,t,2,,,,64,flaky
command,a.o,1
"""
    said = load(bt, table)
    assert "'note' is not a known column" in said
    assert "in.csv:5: the row has 3 of 8 cells" in said
    assert values(bt, "targets", "name,type,labels") == [
        ("mesh", "library", ["a", "b"]),
        ("gen", "custom", []),
    ]
    assert values(bt, "tests", "name,measurements") == [("t", {"cells": 64})]
    assert values(bt, "commands", "key,seconds") == [("a.o", 1)]


def test_only_the_first_warnings_are_shown(bt):
    said = load(bt, "FileName,elapsed_real_time_sec,op\n" + ",1,cc\n" * 13 + "a.o,1,ar\n")
    assert said.count("the row has no FileName") == 10
    assert "in.csv: 3 more warnings" in said
    assert values(bt, "commands", "key,kind") == [("a.o", "link")]


@pytest.mark.both_engines
@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_the_views_read_back(bt, form):
    load(bt, INSTRUMENTED, "Build.xml", project="a")
    bt.run("import", DATA / "cases" / "junit-not-run" / "ctest.xml", project="b")
    load(bt, STATS, project="c")
    for project, views in {"a": "targets commands", "b": "tests", "c": "commands targets"}.items():
        for view in views.split():
            (bt.folder / view).write_text(bt.run(view, project=project, format=form).stdout)
        bt.run("import", *views.split(), project=f"{project}2")
        for view in views.split():
            assert bt.view(view, project=f"{project}2") == bt.view(view, project=project) != []


def check_document(bt):
    assert values(bt, "builds", "site,name,commit,start,seconds") == [
        ("dane", "gcc", "9f2c1d0e", "2026-01-05T03:00:00Z", 60)
    ]
    assert values(bt, "targets", "name,type,commands,seconds,size") == [
        ("mesh", "library", 0, 12.5, 4096),
        ("app", "other", 1, 1.5, None),
    ]
    assert values(bt, "commands", "key,kind,size") == [("main.o", "compile", 512)]
    assert values(bt, "tests", "status,measurements") == [("failed", {"cells": 64})]


def test_a_document(bt):
    bt.run("import", DOCUMENT)
    check_document(bt)


def test_a_document_reaches_a_server(bt, server):
    bt.run("import", DOCUMENT, db=server.url)
    check_document(bt)


def test_a_folder_has_other_tables(bt):
    others = {
        "compile_commands.json": [{"directory": "/b", "command": "cc", "output": "a.o"}],
        "intro-targets.json": [{"name": "z", "type": "executable"}],
        "ctest.json": {"tests": [{"name": "a", "command": ["a"]}]},
        "tree.json": [{"name": "a", "type": "file", "size": 1}],
        "sections.json": [{"key": "Build", "title": "Build", "depth": 0, "seconds": 1}],
    }
    folder = bt.folder / "build"
    folder.mkdir()
    for name, content in others.items():
        (folder / name).write_text(json.dumps(content))
    (folder / "people.csv").write_text("name,size\na,1\n")
    (folder / "notes.md").write_text("| test | seconds |\n| --- | --- |\n")
    (folder / "a.o.timing").write_text("FileName,elapsed_real_time_sec\na.o,2\n")
    assert "warning" not in bt.run("import", folder).stderr
    assert values(bt, "builds", "targets,commands,tests") == [(0, 1, 0)]


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
def test_public_build_stats(bt):
    folder = Path(PUBLIC, "inputs/build-stats")
    bt.run("import", folder / "build_stats.big.small.csv", project="whole")
    assert len(bt.view("commands", project="whole")) == 21
    assert values(
        bt, "targets", "name,commands", project="whole", label="adelus", type="library"
    ) == [("zadelus", 3)]
    assert "left out" in bt.run("import", folder / "build_stats.incomplete_row.csv").stderr
    bt.run("import", *folder.glob("*.timing"), project="single")
    assert sorted(values(bt, "commands", "seconds", project="single")) == [(1.5,), (1.9,), (3.5,)]
