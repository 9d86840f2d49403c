"""Rare faults in a call or its input: each is named, and nothing is stored."""

import json
import socket

import pytest
from timings_data import record, write_lines

LONG = "x" * 5000
GITLAB_JOB = {
    "CI_API_V4_URL": "http://127.0.0.1:1/api/v4",
    "CI_PROJECT_ID": "1",
    "CI_JOB_NAME": "j",
    "CI_DEFAULT_BRANCH": "main",
}


def nested_sections():
    titles = [f"{depth}{'t' * 40}" for depth in range(20)]
    sections = [
        {"name": title, "depth": depth, "parent": titles[depth - 1] if depth else "", "seconds": 1}
        for depth, title in enumerate(titles)
    ]
    return json.dumps(record(sections=sections))


@pytest.mark.parametrize(
    "name, content, complaint",
    [
        ("a.csv", "key,seconds\n" + "a.o,1\n" * 20000 + "b\0.o,1\n", "a NUL byte"),
        ("a.csv", f'key,seconds\na.o,1\n"{LONG[:3000]}\n{LONG[:3000]}",1\n', "than the limit"),
        ("a.json", json.dumps([{"key": "a.o", "seconds": 1, "command": LONG}]), "the limit"),
        (
            "graph.tsv",
            "output\tinputs\n" + "".join(f"{n}.o\t{n}.c\n" for n in range(2000)),
            "limit",
        ),
        ("timings.json", nested_sections(), "the sections' paths exceed the limit"),
    ],
    ids=["nul", "row", "object", "graph", "paths"],
)
def test_a_file_is_refused_whole(bt, name, content, complaint):
    (bt.folder / name).write_text(content)
    limit = "1M" if "NUL" in complaint else "4K"
    said = bt.run("import", name, max_field=limit, status=1).stderr
    assert name in said and complaint in said
    assert bt.view("builds") == []


@pytest.mark.parametrize(
    "line, env, status, complaint",
    [
        ("builds --limit 1 --limit 2", {}, 2, "--limit is given twice"),
        ("changes --regressions=perhaps", {}, 2, "--regressions is true or false"),
        ("token revoke bt_unknown", {}, 1, "no such token"),
        ("compare --metric size", {}, 1, "no step of either build has the metric 'size'"),
        ("detect history.jsonl", {}, 1, "history.jsonl: no header row has the required"),
        ("import --repo . history.jsonl", {"PATH": "/nowhere"}, 1, "needs git"),
        ("import --name \udcff history.jsonl", {}, 1, "is not UTF-8"),
        ("export --format trace --out folder", {}, 1, "folder: it is not a plain file"),
        ("collect github --history h", {}, 2, "is not set; run this in a job of GitHub Actions"),
        ("collect gitlab --history h", {**GITLAB_JOB, "CI_PIPELINE_ID": "x"}, 2, "not a number"),
        (
            "collect gitlab --history h --ca-file gone",
            {**GITLAB_JOB, "CI_PIPELINE_ID": "1"},
            1,
            "certificates in gone",
        ),
    ],
)
def test_a_call_that_cannot_work_says_why(bt, line, env, status, complaint):
    bt.run("import", write_lines(bt.folder / "history.jsonl", record(1), record(2)))
    (bt.folder / "folder").mkdir()
    before = set(bt.folder.iterdir())
    assert complaint in bt.run(*line.split(), env=env, status=status).stderr
    assert len(bt.view("builds")) == 2 and set(bt.folder.iterdir()) == before


def test_a_server_that_is_away_fails_every_file(bt):
    paths = [write_lines(bt.folder / f"{number}.json", record(number)) for number in (1, 2)]
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        env = {"BUILDTREND_RETRY_DELAY": "0.001"}
        said = bt.run("import", *paths, db=url, env=env, status=1).stderr
    assert "1.json" in said and "2.json" in said and "stored" not in said


def test_a_file_with_no_history_is_held_against_budgets_alone(bt):
    path = write_lines(bt.folder / "timings.json", record())
    done = bt.run("check", path, budget="build=1s", env={"BUILDTREND_DB": ""}, status=3)
    assert "only budgets can be checked" in done.stderr


def test_a_text_that_would_fill_memory_is_refused_with_the_limit(bt):
    (bt.folder / "in").write_text('[{"test": "a", "seconds": 1, "x": "' + "x" * (26 << 20) + '"}]')
    assert "than the limit of 16" in bt.run("import", "in", status=1).stderr
    assert bt.view("builds") == []
