"""`buildtrend import`: what it finds, what it refuses, and what its flags override."""

import gzip
import json
import shutil

import pytest
from harness import CAPTURES
from timings_data import git, make_repository, record, write_lines

pytestmark = pytest.mark.both_engines

CAPTURE = CAPTURES / "ninja-instrumented"
TEXT = json.dumps(record(), ensure_ascii=False, indent=2)
SPELLINGS = {
    "indented": TEXT.encode(),
    "bom-crlf": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": TEXT.replace("\n", "\r").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "array": f"[{TEXT}]".encode(),
    "joined": (TEXT + TEXT).encode(),
    "numbers-as-text": json.dumps(record(ts="2026-01-01T04:00:00Z", total_seconds="100")).encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_timings_however_they_are_saved(bt, tmp_path, spelling):
    (tmp_path / "saved").write_bytes(SPELLINGS[spelling])
    bt.run("import", "saved")
    [build] = bt.view("builds")
    assert [build[name] for name in ("project", "group", "site", "name", "start", "seconds")] == [
        "default", "CI", "alder", "gcc", "2026-01-01T04:00:00Z", 100,
    ]  # fmt: skip
    sections = [(row["key"], row["depth"], row["seconds"]) for row in bt.view("sections")]
    assert sections == [("Build", 0, 100), ("Build/Liaison é", 1, 1.5)]
    assert "already" in bt.run("import", "-", stdin=json.dumps(record())).stderr


def test_exit_code_decides_failure(bt, tmp_path):
    runs = [record(n, exit_code=code) for n, code in enumerate([0, 2, None], 1)]
    bt.run("import", write_lines(tmp_path / "h.jsonl", *runs))
    assert [row["status"] == "failed" for row in bt.view("builds", sort="start")] == [
        False, True, True,
    ]  # fmt: skip


def test_a_finished_record_replaces_its_incomplete_self(bt):
    bt.run("import", "-", stdin=json.dumps(record(seconds=5, incomplete=True, exit_code=None)))
    bt.run("import", "-", stdin=json.dumps(record()))
    assert [row["value"] for row in bt.view("trend")] == [100]
    assert len(bt.view("builds")) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(record(2))[:50], "cut off"),
        ('{"ts": 1, "job": "a"b"}', "invalid JSON"),
        ('{"ts": 1, "ts": 2}', "duplicate"),
        (record(2, ts=1767236400000), "'ts' is 1767236400000"),
        (record(2, total_seconds="12,5"), "'total_seconds' is \"12,5\""),
        (record(2, sections=[{"name": "a", "seconds": -1}]), "section 1: 'seconds' is -1"),
        (record(2, sections=[{"name": "a", "seconds": 1, "depth": 128}]), "limit of 128"),
        (record(2, job=[]), "'job' is [], but must be text"),
        (record(2, exit_code=1.5), "'exit_code' is 1.5"),
        (record(2, incomplete="yes"), "must be true or false"),
        (record(2, sections={}), "'sections' is {}, but must be a list"),
        (record(2, sections=[{"seconds": 1}]), "section 1: 'name' is missing"),
        (record(2, sections=[{"name": "a"}]), "section 1: 'seconds' is missing"),
        (record(2, sections=[{"name": "a", "parent": "b"}]), "section 1: 'depth' is missing"),
        ("[7]", "a timings record must be a JSON object"),
        ("[" * 129 + "]" * 129, "limit of 128"),
        ("[" * 100_000, "limit of 128"),
    ],
    ids=range(17),
)
def test_a_damaged_history_is_named_and_not_stored(bt, tmp_path, line, cause):
    write_lines(tmp_path / "h.jsonl", record(1), "", line, record(3))
    message = bt.run("import", "h.jsonl", status=1).stderr
    assert "h.jsonl:3:" in message
    assert cause in message
    assert bt.view("builds") == []


def test_mixed_encodings_cost_only_the_stray_bytes(bt, tmp_path):
    text = json.dumps(record(job="é?", machine=7), ensure_ascii=False).encode()
    (tmp_path / "t.json").write_bytes(text.replace(b"?", b"\xe9"))
    assert "t.json:1: bytes that are not UTF-8" in bt.run("import", "t.json").stderr
    assert bt.view("builds", columns="site,name") == [{"site": "7", "name": "é\ufffd"}]


def test_a_newer_schema_is_named(bt, tmp_path):
    write_lines(tmp_path / "h.jsonl", record(1), record(2, schema=2))
    assert "h.jsonl:2: schema 2" in bt.run("import", "h.jsonl").stderr
    assert len(bt.view("builds")) == 1
    bt.run("import", "-", stdin=json.dumps(record(schema=2)), status=1)


def test_bad_inputs_do_not_stop_the_others(bt, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "cut.gz").write_bytes(SPELLINGS["gzip"][:12])
    write_lines(tmp_path / "folder" / "notes.txt", "words")
    write_lines(tmp_path / "good.json", record())
    paths = ["empty", "cut.gz", "folder", "folder/notes.txt", "missing", "good.json"]
    message = bt.run("import", *paths, status=1).stderr
    for cause in [
        "empty: it is empty",
        "cut.gz: the gzip data is cut off",
        "folder: nothing to import",
        "notes.txt: not in a known format",
        "cannot read missing",
    ]:
        assert cause in message
    assert len(bt.view("builds")) == 1


def test_folders_are_walked_once(bt, tmp_path):
    write_lines(tmp_path / "in" / "a" / "b" / "one", record(1))
    write_lines(tmp_path / "in" / "package.json", {"name": "other"})
    write_lines(tmp_path / "in" / "h.jsonl.damaged", json.dumps(record(2))[:-9])
    (tmp_path / "in" / "a" / "loop").symlink_to(tmp_path / "in")
    (tmp_path / "in" / "dangling").symlink_to("nowhere")
    found, _stored = bt.run("import", "in").stderr.splitlines()
    assert found == "in: found timings (1 file)"
    assert len(bt.view("builds")) == 1


@pytest.mark.parametrize("by_name", [False, True])
def test_done_waits_for_the_other_parts(bt, tmp_path, by_name):
    folder = tmp_path / "Testing"
    folder.mkdir()
    for part in CAPTURE.glob("*.xml"):
        shutil.copy(part, folder / part.name[3:])
    paths = [write_lines(tmp_path / "first.json", record())]
    paths += sorted(folder.iterdir()) if by_name else [folder]
    lines = bt.run("import", *paths).stderr.splitlines()[1:]
    assert "Done.xml" in lines[-1]
    [build] = [row for row in bt.view("builds") if row["site"] != "alder"]
    assert build["tests"] > 0
    assert sum(line.endswith(f"stored in build {build['id']}") for line in lines) == 5
    assert "stored" not in bt.run("import", *paths).stderr


def test_done_is_told_whatever_its_comments_hold(bt, tmp_path):
    (tmp_path / "Done.xml").write_text("<!-- by <me> --><Done><time>1</time></Done>")
    shutil.copy(CAPTURE / "04-Test.xml", tmp_path)
    assert "Done.xml" in bt.run("import", "Done.xml", "04-Test.xml").stderr.splitlines()[-1]


def test_done_alone_finishes_no_stranger(bt, tmp_path):
    (tmp_path / "other").mkdir()
    shutil.copy(CAPTURE / "05-Done.xml", tmp_path / "other")
    assert "names no build" in bt.run("import", CAPTURE / "04-Test.xml", "other", status=1).stderr
    bt.run("import", CAPTURE / "03-Build.xml")
    assert "names no build" in bt.run("import", CAPTURE / "05-Done.xml", status=1).stderr


@pytest.mark.parametrize("source", ["timings", "ctest"])
def test_flags_go_before_the_files(bt, tmp_path, source):
    path = CAPTURE if source == "ctest" else write_lines(tmp_path / "t.json", record())
    given = {"project": "p", "site": "s", "name": "n", "group": "g", "branch": "b"}
    given |= {"commit": "f" * 40, "start": "2030-02-03T04:05:06Z"}
    bt.run("import", path, **given)
    [build] = bt.view("builds")
    assert {name: build[name] for name in given} == given
    assert build["seconds"] < 1000


def test_wrong_usage(bt):
    bt.run("import", status=2)
    assert "start: " in bt.run("import", "x", start="soon", status=2).stderr


def test_repo_expands_a_commit_and_may_lack_others(bt, tmp_path):
    shas = make_repository(tmp_path / "repo", {"one": None, "two": "one"})
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{tmp_path}/repo", "shallow")
    bt.run("import", "-", stdin=json.dumps(record(1)), repo="shallow", commit=shas["two"][:7])
    others = [record(2, sha=shas["one"]), record(3, sha="--all")]
    bt.run("import", write_lines(tmp_path / "h.jsonl", *others), repo="shallow")
    commits = [row["commit"] for row in bt.view("builds", sort="start")]
    assert commits == [shas["two"], shas["one"], "--all"]
    assert "git cannot read nowhere" in bt.run("import", "h.jsonl", repo="nowhere", status=1).stderr
