"""`check` of a PATH against a store, and with a server's URL as the store."""

import json

import pytest
from harness import CAPTURES, Buildtrend
from mock_gitlab import PRIVATE_TOKEN, GitLab
from server_harness import Server, bearer, make_token
from slow_history import store_history
from timings_data import record, write_lines

QUIET = [100.5, 102, 99, 101, 98.5, 100, 101.5, 99.5, 100, 101]


def store_quiet(bt, **params):
    records = [record(n, seconds, branch="main") for n, seconds in enumerate(QUIET, 1)]
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records), **params)


def request(bt, seconds=140):
    return write_lines(bt.folder / "timings.json", record(900, seconds, branch="topic"))


def both(bt, server, *words, **params):
    """What `check` prints, which must be the same from the store and from its server."""
    local, remote = (bt.run("check", *words, db=db, **params) for db in (bt.db, server.url))
    assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)
    return local


@pytest.mark.parametrize("form", ["table", "markdown", "json"])
def test_a_server_checks_stored_builds_as_the_store_does(bt, server, form):
    store_quiet(bt)
    assert "passed" in both(bt, server, format=form, all_jobs=True).stdout
    bt.run("import", request(bt))
    assert "regression" in both(bt, server, format=form, branch="topic", status=3).stdout


def test_a_path_is_compared_with_the_store(bt, server):
    store_quiet(bt)
    assert "is section `Build`" in both(bt, server, request(bt), status=3).stdout
    assert ": passed" in both(bt, server, request(bt, 101)).stdout


def test_a_path_that_is_stored_already_is_compared_with_its_parent(bt, server):
    store_quiet(bt)
    slow = write_lines(bt.folder / "slow.json", record(len(QUIET) + 1, 140, branch="main"))
    finding = both(bt, server, slow, status=3).stdout.splitlines()[-1]
    bt.run("import", slow)
    assert both(bt, server, slow, status=3).stdout.splitlines()[-1] == finding


def test_a_path_is_not_stored(bt, server):
    store_quiet(bt)
    before = bt.view("builds")

    done = both(bt, server, request(bt), budget=["build=2min", "section:Biuld=1s"], status=3)

    assert "matches no section" in done.stderr
    assert bt.view("builds") == before


@pytest.mark.sqlite_only
def test_a_path_has_the_names_that_import_gives(bt, server):
    store_quiet(bt)
    env = {"CI_JOB_NAME": "from-ci", "CI_MACHINE": "runner"}
    other = Buildtrend(bt.folder, bt.folder / "other.db")
    other.run("import", CAPTURES, env=env)

    done = both(bt, server, CAPTURES, format="json", env=env)

    def names(rows):
        return sorted((row["site"], row["name"]) for row in rows)

    assert names(json.loads(done.stdout)) == names(other.view("jobs"))


@pytest.mark.sqlite_only
def test_mistakes_are_told_alike(bt, server):
    store_quiet(bt)
    (bt.folder / "bad.xml").write_text("<Site><Build>")
    assert "no job 'gc'" in both(bt, server, name="gc", status=1).stderr
    assert "--budget" in both(bt, server, request(bt), budget="build=fast", status=2).stderr
    assert "bad.xml" in both(bt, server, "bad.xml", request(bt), status=1).stderr
    assert "(did you mean 'gcc'?)" in both(bt, server, request(bt), name="gcx").stderr


def test_a_metric_may_be_a_measurement(bt, server):
    store_history(bt, 8)
    (result,) = json.loads(both(bt, server, metric="steps", format="json").stdout)
    assert result["verdict"] == "passed"
    said = both(bt, server, metric="stpes", status=1).stderr
    assert "no build has the metric 'stpes'" in said
    assert "did you mean 'steps'" in said


def test_a_read_token_is_enough_and_needed(bt, server):
    bt.run("project", "create", "Solver", visibility="private")
    bt.run("project", "create", "Other")
    store_quiet(bt, project="Solver")
    own, other = (make_token(bt, role="read", project=name) for name in ("Solver", "Other"))

    def run(token, *words, status=0):
        env = {"BUILDTREND_TOKEN": token}
        return bt.run("check", *words, db=server.url, project="Solver", env=env, status=status)

    assert "passed" in run(own).stdout
    assert run(own, request(bt, 100)).stderr == ""
    assert "needs a token" in run("", request(bt), status=1).stderr
    assert "no project 'Solver'" in run(other, status=1).stderr
    unseen = run(other, request(bt))
    assert "no project 'Solver'" in unseen.stderr
    assert "too little history" in unseen.stdout
    server.request("POST", "/api/import", request(bt).read_bytes(), headers=bearer(own), status=403)


def test_a_body_is_any_input_within_the_limit(bt):
    store_quiet(bt)
    body = request(bt).read_bytes()
    with Server(bt, max_body="1K") as server:
        answer = server.request("POST", "/api/check", body, budget="build=1s", format="json").json()
        assert answer["fails"]
        assert json.loads(answer["report"])[0]["budgets"][0]["value"] == 140
        server.request("POST", "/api/check", body + b"\n" * 1024, status=413)
        server.request("POST", "/api/check", b"nothing known", status=400)
        server.request("POST", "/api/check", body, repo=".", status=400)
        server.get("/api/check", history="history.jsonl", status=400)


@pytest.mark.sqlite_only
def test_a_comment_is_one_whichever_store_answers(bt, server):
    store_quiet(bt)
    with GitLab() as gitlab:
        env = gitlab.project.pipeline().job("check").environment()
        env |= {"CI_MERGE_REQUEST_IID": "7", "GITLAB_TOKEN": PRIVATE_TOKEN}
        for db in (bt.db, server.url):
            bt.run("comment", "gitlab", request(bt), db=db, budget="build=1s", env=env)
            (note,) = gitlab.project.notes
            assert "budget" in note.body
