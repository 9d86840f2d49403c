"""Packs, and the detail file that keeps them beside a history."""

import html
import json
import re
import shutil
import subprocess

import pytest
from cmake_project import Project
from harness import BINARY, ROOT
from launching import LAUNCH
from test_causes import CULPRIT, CXX_PROJECT, HEAVY

DATA = ROOT / "tests" / "data"
FILES = 8


def sha(number):
    return f"{number + 1:04x}" * 10


def pack_table(bt, number, slow=None, **params):
    """A synthetic build with no evidence, in which the file `slow` takes 30 s longer."""
    rows = [
        {
            "output": f"f{n}.o",
            "source": f"f{n}.c",
            "seconds": 10 + n + (number * 7 + n * 3) % 5 / 50 + 30 * (n == slow),
        }
        for n in range(FILES)
    ]
    path = bt.folder / f"{params.get('name', 'gcc')}-{number}.pack"
    params = {"name": "gcc", "branch": "main", "start": 1_700_000_000 + 3600 * number, **params}
    bt.run("pack", "-", stdin=json.dumps(rows), out=path, commit=sha(number), **params)
    return path


def pages(bt, *paths, history="history.jsonl", out="public", status=0):
    return bt.run("pages", *paths, history=bt.folder / history, out=bt.folder / out, status=status)


def regressions(bt, out="public"):
    page = (bt.folder / out / "index.html").read_text()
    listed = re.search(r'<section class="regressions">(.*?)</section>', page, re.DOTALL)
    items = re.findall(r"<br>(.*?) <small>", listed[1]) if listed else []
    return [html.unescape(re.sub(r"</?code>", "`", it)) for it in items]


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def packs_in(path):
    return path.read_bytes().count(b"buildtrend-pack 1 ")


def test_a_header_is_named_with_no_store_and_no_sources(bt):
    project = Project(bt, CXX_PROJECT, "-GNinja")
    for number in range(3):
        project.commit(HEAVY if number == 2 else None)
        project.build()
        out = bt.folder / f"{number}.pack"
        bt.run("pack", project.folder / "build", repo=project.folder, branch="main", out=out)
    project.store()
    whole = bt.view("commands")
    shutil.rmtree(project.folder)

    pages(bt, bt.folder / "0.pack", bt.folder / "1.pack")
    report = bt.run("check", out, history=bt.folder / "history.jsonl", status=3).stdout
    assert "include/util.h:12" in report
    pages(bt, out)
    assert any(CULPRIT in sentence for sentence in regressions(bt))
    assert bt.run("check", out, history=bt.folder / "history.jsonl", status=3).stdout == report

    assert "is already" in bt.run("import", out).stderr
    bt.run("import", out, name="again")
    assert bt.view("commands", name="again") == whole


@pytest.mark.parametrize(("generator", "top"), [("Ninja", "out"), ("Unix Makefiles", ".")])
def test_build_folders_side_by_side_are_told_apart(bt, generator, top):
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nadd_library(a a.c)",
        "a.c": '#include "a.h"\nint a;',
        "a.h": "",
    }
    project = Project(bt, files)
    module = f"-DCMAKE_PROJECT_INCLUDE={ROOT / 'cmake' / 'BuildTrend.cmake'}"
    folders = [project.folder / top / name for name in ("one", "two")]
    for folder in folders:
        project.run(
            "cmake", "-G", generator, "-B", folder, module, f"-DBUILDTREND_LAUNCHER={LAUNCH}"
        )
        project.run("cmake", "--build", folder)
    outputs = ["CMakeFiles/a.dir/a.c.o", *["liba.a"] * (generator == "Ninja")]
    for name, order in ("forth", folders), ("back", folders[::-1]):
        out = bt.folder / f"{name}.pack"
        said = bt.run("pack", *order, repo=project.folder, name=name, out=out).stderr
        assert all(": found " in line for line in said.splitlines()[:-1]), said
        bt.run("import", out)
        assert sorted(row["key"] for row in bt.view("commands", name=name)) == [
            f"{folder.name}/{output}" for folder in folders for output in outputs
        ]


def test_pages_takes_a_build_folder_and_joins_it_to_its_timings(bt):
    project = Project(bt, CXX_PROJECT, "-GNinja")
    project.env["BUILDTREND_JOB"] = "gcc"
    project.run(BINARY, "section", "Build", "--", "cmake", "--build", "build")
    pages(bt, project.folder / "timings.json", project.folder / "build")
    [record] = records(bt.folder / "history.jsonl")
    assert (record["job"], record.get("source")) == ("gcc", None)
    assert packs_in(bt.folder / "public" / "history.detail") == 1
    assert bt.run("check", history=bt.folder / "history.jsonl", budget="command:*=0.001s", status=3)


def test_a_pack_of_ctests_files_ends_its_own_build(bt):
    folder = next(DATA.rglob("Done.xml")).parent
    bt.run("pack", folder, out=bt.folder / "p")
    bt.run("import", pack_table(bt, 0), bt.folder / "p")
    assert "stored" not in bt.run("import", folder).stderr.replace("stored 0", "")
    assert len(bt.view("builds")) == 2


def test_a_pack_holds_one_job(bt):
    done = bt.run(
        "pack", pack_table(bt, 0), pack_table(bt, 1, name="clang"), out=bt.folder / "p", status=1
    )
    assert "'clang'" in done.stderr and "'gcc'" in done.stderr
    assert not (bt.folder / "p").exists()


@pytest.mark.once
def test_a_finding_outlives_its_builds_until_it_is_taken_back(bt):
    detail = bt.folder / "history.detail"
    packs = [pack_table(bt, n, slow=3 if 20 <= n < 150 else None) for n in range(165)]
    pages(bt, *packs[:30])
    [sentence] = regressions(bt)
    assert sha(20)[:7] in sentence and "f3.c" in sentence
    shutil.copy(detail, bt.folder / "old.detail")

    pages(bt, *packs[30:150])
    assert (regressions(bt), packs_in(detail)) == ([sentence], 31)
    before = detail.read_bytes()
    pages(bt, bt.folder / "old.detail", packs[0])
    assert (regressions(bt), detail.read_bytes()) == ([sentence], before)
    assert len(records(bt.folder / "history.jsonl")) == 150

    # The site's copy is enough to go on from.
    pages(bt, history="other.jsonl")
    assert regressions(bt) == [sentence]
    pages(bt, *packs[150:])
    assert regressions(bt) == []


def test_runs_at_the_same_time_keep_every_pack(bt):
    words = [BINARY, "pages", "--history", "history.jsonl", "--out"]
    runs = [
        subprocess.Popen([*words, f"out{n}", pack_table(bt, n)], cwd=bt.folder) for n in range(4)
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert packs_in(bt.folder / "history.detail") == 4


DAMAGE = [
    (lambda data: data[:-9], "its end is missing"),
    (lambda data: data[:-9] + b"x" + data[-8:], "its checksum is wrong"),
    (lambda data: data.replace(b" 1 ", b" 2 ", 1), "needs a newer buildtrend"),
]


@pytest.mark.parametrize(("damage", "cause"), DAMAGE)
def test_a_bad_file_is_refused_by_name_and_the_sections_are_published(bt, damage, cause):
    good, detail = pack_table(bt, 0), bt.folder / "history.detail"
    (bt.folder / "bad.pack").write_bytes(damage(good.read_bytes()))
    assert re.search(
        f"bad.pack: .*{cause}", bt.run("import", bt.folder / "bad.pack", status=1).stderr
    )
    assert cause in pages(bt, bt.folder / "bad.pack", good, status=1).stderr

    bad = damage(detail.read_bytes())
    detail.write_bytes(bad)
    assert re.search(f"history.detail: .*{cause}", pages(bt, pack_table(bt, 1), out="next").stderr)
    assert len(records(bt.folder / "next" / "history.jsonl")) == 2
    kept = detail if "newer" in cause else bt.folder / "history.detail.damaged"
    assert kept.read_bytes() == bad
    assert ((bt.folder / "next" / "history.detail").read_bytes() == bad) == ("newer" in cause)


def test_a_detail_file_of_version_1_opens_whole(bt):
    """The builds that its one finding was made from are gone."""
    shutil.copytree(DATA / "released" / "detail-1", bt.folder, dirs_exist_ok=True)
    assert "warning" not in pages(bt).stderr
    [sentence] = regressions(bt)
    assert "header_3.hpp:84` now includes `<heavy.hpp>`" in sentence
    assert packs_in(bt.folder / "public" / "history.detail") == 31

    detail = bt.folder / "history.detail"
    detail.write_bytes(detail.read_bytes()[:-10])
    assert "its end is missing" in pages(bt, out="next").stderr
    assert (regressions(bt, "next"), packs_in(detail)) == ([sentence], 30)


def test_the_forge_knows_better_than_a_pack_how_a_job_ended(bt):
    record = {"ts": 1, "sha": sha(0), "job": "gcc", "source": "log", "exit_code": 1, "sections": []}
    (bt.folder / "history.jsonl").write_text(json.dumps(record) + "\n")
    pages(bt, pack_table(bt, 0))
    assert records(bt.folder / "history.jsonl") == [record]
