"""`collect github` against the mock forge."""

import json
import os
from pathlib import Path

import pytest
from mock_github import PAGE, TOKEN, MockGitHub, zipped
from test_packs import pack_table, packs_in

HISTORY = "buildtrend-history"
LINUX = "github-Linux-X64"


@pytest.fixture
def github():
    with MockGitHub() as mock:
        yield mock
        assert mock.storage.tokens_seen() + mock.site.tokens_seen() == []


def timings(run, job="build", seconds=50, delay=10, **fields):
    return {
        "schema": 1,
        "sha": run.sha,
        "ts": run.start + delay,
        "machine": LINUX,
        "job": job,
        "exit_code": 0,
        "total_seconds": seconds,
        "sections": [{"name": "Compile", "depth": 0, "parent": "", "seconds": seconds}],
        **fields,
    }


def recorded_run(github, **options):
    run = github.run(**options)
    run.job("build")
    run.artifact("timings-build", {"timings.json": timings(run)})
    return run


class Collected:
    """What a job in a fresh workspace collects. `records` is None if it wrote nothing."""

    def __init__(self, bt, run, env=None, upload=True, **options):
        path = bt.folder / "history.jsonl"
        self.detail = path.with_suffix(".detail")
        for file in path, self.detail:
            file.unlink(missing_ok=True)
        env = {**run.environment(), **(env or {})}
        self.said = bt.run("collect", "github", history=path, env=env, **options).stderr
        assert TOKEN not in self.said and "signed-secret" not in self.said
        self.text = path.read_text() if path.exists() else None
        self.records = self.text and [json.loads(line) for line in self.text.splitlines()]
        if upload and self.text is not None:
            run.artifact(
                HISTORY, {f.name: f.read_bytes() for f in (path, self.detail) if f.exists()}
            )

    def pick(self, *fields):
        return sorted((tuple(r.get(f) for f in fields) for r in self.records), key=str)

    @property
    def shas(self):
        return {record["sha"] for record in self.records}


def shas(*runs):
    return {run.sha for run in runs}


def test_a_recorded_job_gets_what_the_api_knows_and_no_second_record(bt, github):
    run = github.run()
    job = run.job("Build and test")
    run.artifact("timings-x", {"timings.json": timings(run, url=run.listed["html_url"])})
    run.job("pages", status="in_progress", conclusion=None, completed_at=None, delay=70)
    [record] = Collected(bt, run).records
    expected = {
        **timings(run),
        "job_id": str(job["id"]),
        "url": job["html_url"],
        "runner": job["runner_name"],
        "queue_seconds": 5,
        "branch": "main",
        "subject": "Change 1",
        "commit_ts": run.start - 9,
        "repository_url": PAGE,
    }
    assert {name: record[name] for name in expected} == expected


def test_steps_are_the_sections_of_a_job_without_timings(bt, github):
    run = github.run()
    steps = [("Set up", 2), ("Test", 30, "failure"), ("Deploy", 0, "skipped")]
    run.job("test", steps, conclusion="failure")
    run.job("empty", [])
    run.job("skipped", [], conclusion="skipped")
    run.job("never started", [], conclusion="cancelled", runner_name="")
    got = Collected(bt, run)
    assert got.pick("job", "source", "exit_code", "total_seconds") == [
        ("empty", "steps", 0, 0),
        ("test", "steps", 1, 32),
    ]
    sections = [(s["name"], s["start"], s["seconds"]) for r in got.records for s in r["sections"]]
    assert sections == [("Set up", 0, 2), ("Test", 2, 30)]


def test_steps_get_the_machine_that_the_recorder_would_name(bt, github):
    run = github.run()
    machines = {
        "ubuntu-24.04-arm": "github-Linux-ARM64",
        "windows-latest": "github-Windows-X64",
        "macos-13": "github-macOS-X64",
        "macos-latest": "github-macOS-ARM64",
        "self-hosted": "dane",
        "big-pool": "big-pool",
    }
    for label in machines:
        run.job(label, labels=[label], runner_name="dane12")
    assert dict(Collected(bt, run).pick("job", "machine")) == machines


@pytest.mark.parametrize("name", ["build ({})", "Compile with {}"])
def test_matrix_legs_that_share_github_job_stay_apart(bt, github, name):
    github.page_size = 2
    run = github.run()
    for leg, seconds in (("gcc", 10), ("clang", 20), ("icx", None), ("nvcc", 40)):
        run.job(name.format(leg))
        if seconds:
            run.artifact(f"timings-{leg}", {"timings.json": timings(run, seconds=seconds)})
    assert Collected(bt, run).pick("job", "total_seconds", "source") == [
        (name.format("clang"), 20, None),
        (name.format("gcc"), 10, None),
        (name.format("icx"), 60, "steps"),
        (name.format("nvcc"), 40, None),
    ]


def test_the_real_recorder_s_file_finds_its_leg_by_the_runner(bt, github):
    run = github.run()
    run.job("build (a)", completed_at="2999-01-01T00:00:00Z")
    job = run.job("build (b)", completed_at="2999-01-01T00:00:00Z")
    job["started_at"] = run.jobs[0]["started_at"] = "2020-01-01T00:00:00Z"
    env = {**run.environment(), "GITHUB_JOB": "build", "RUNNER_NAME": job["runner_name"]}
    bt.run("section", "Compile", "--", "true", env=env)
    run.artifact("timings-1", {"timings.json": (bt.folder / "timings.json").read_bytes()})
    assert Collected(bt, run).pick("job", "source") == [("build (a)", "steps"), ("build (b)", None)]


def test_legs_that_cannot_be_told_apart_are_neither_lost_nor_doubled(bt, github):
    run = github.run()
    for index, leg in enumerate(("gcc", "clang")):
        run.job(f"build ({leg})")
        run.artifact(f"timings-{index}", {"timings.json": timings(run)})
    assert Collected(bt, run).pick("job", "job_id") == [("timings-0", None), ("timings-1", None)]


def test_a_rerun_gives_the_newest_attempt_of_each_job(bt, github):
    run = github.run()
    lint = run.job("lint")
    run.job("build", conclusion="failure")
    run.artifact("timings-build", {"timings.json": timings(run, exit_code=2)})
    run.rerun(keeping=[lint])
    again = run.job("build")
    run.artifact("timings-build", {"timings.json": timings(run, delay=610)})
    assert Collected(bt, run).pick("job", "job_id", "exit_code", "queue_seconds") == [
        ("build", str(again["id"]), 0, 5),
        ("lint", str(lint["id"]), 0, 5),
    ]


def test_artifacts_of_any_name_are_read_unless_large_or_expired(bt, github):
    run = github.run()
    run.artifact("logs", {"out/timings.json": timings(run, "a"), "out/other.json": "{"})
    run.artifact("timings.json", json.dumps(timings(run, "b")).encode())
    run.artifact("Timings-c", {"timings.json": timings(run, "c")}, size_in_bytes=5_000_000)
    run.artifact("installer", {"setup.exe": "MZ"}, size_in_bytes=5_000_000)
    run.artifact("timings-old", {"timings.json": timings(run, "d")}, expired=True)
    got = Collected(bt, run)
    assert got.pick("job") == [("a",), ("b",), ("c",)]
    assert len(github.seen("/zip")) == 3
    assert "warning" not in got.said


GOOD_ZIP = zipped({"timings.json": "x" * 99})


def test_a_member_may_have_any_name_and_a_zip_may_be_empty(bt, github):
    run = recorded_run(github)
    run.job("test")
    run.artifact("timings-empty", {})
    run.artifact("timings-test", {"größe/timings.json": '{"ts": '})
    said = Collected(bt, run).said
    assert "größe/timings.json" in said and "damaged" not in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: {"timings.json": '{"ts": '}, "timings.json"),
        (lambda: {"timings.json": "{}\n{}"}, "more text follows the JSON"),
        (lambda: {"timings.json": '{"schema": 1, "sections": 3}'}, "it is left out"),
        (lambda: GOOD_ZIP[:-9], "damaged or cut off"),
        (lambda: GOOD_ZIP[:44] + b"\xff" + GOOD_ZIP[45:], "timings.json"),
        (lambda: {"timings.json": b" " * (65 << 20)}, "unpacks to more than the limit"),
        (lambda: dict.fromkeys(map(str, range(100_001)), b""), "limit of 100000 members"),
    ],
    ids=["json", "two", "no-record", "cut", "checksum", "size", "members"],
)
def test_a_bad_artifact_is_named_and_its_job_falls_back_on_steps(bt, github, content, message):
    run = recorded_run(github)
    run.job("test")
    run.artifact("timings-test", content())
    got = Collected(bt, run)
    assert "timings-test" in got.said and message in got.said
    assert got.pick("job", "source") == [("build", None), ("test", "steps")]


def test_a_download_that_fails_is_caught_up_on_later(bt, github):
    first = recorded_run(github)
    github.storage.cut_off("objects")
    assert not Collected(bt, first, status=1).records
    github.storage.faults.clear()
    assert Collected(bt, recorded_run(github)).pick("source") == [(None,), (None,)]


def test_a_fork_is_neither_history_nor_caught_up_on(bt, github):
    for options in ({"fork": True}, {"branch": "topic"}, {"event": "pull_request", "fork": True}):
        other = recorded_run(github, **options)
        other.artifact(HISTORY, {"history.jsonl": timings(other, "planted")})
    run = recorded_run(github)
    assert Collected(bt, run, backfill=10).shas == shas(run)


def test_a_pull_request_from_a_fork_s_main_is_not_on_our_branch(bt, github):
    run = github.run(event="pull_request", fork=True)
    run.job("build")
    env = {"GITHUB_REF": "refs/pull/7/merge", "GITHUB_SHA": "e" * 40, "GITHUB_BASE_REF": "main"}
    assert Collected(bt, run, env).pick("branch", "sha", "subject") == [("pull/7", "e" * 40, None)]


def test_runs_that_failed_or_never_collected_lose_nothing(bt, github):
    red = recorded_run(github)
    red.listed["conclusion"] = "failure"
    Collected(bt, red)
    missed, last = recorded_run(github), recorded_run(github)
    assert Collected(bt, last).shas == shas(red, missed, last)
    assert len(github.seen(f"{red.id}/jobs")) == 1


def test_copies_of_overlapping_runs_are_united_bare_or_zipped(bt, github):
    github.page_size = 2
    runs = [github.run() for _ in range(7)]
    for run in runs[:-1]:
        run.artifact(HISTORY, {"out/history.jsonl": timings(run)})
    runs[-1].artifact(HISTORY, json.dumps(timings(runs[-1])).encode())
    assert Collected(bt, github.run(), catch_up=0).shas == shas(*runs[-4:])


def test_the_site_has_the_history_when_artifacts_have_expired(bt, github):
    old = recorded_run(github)
    github.publish(Collected(bt, old).text)
    for artifact in github.artifacts:
        artifact["expired"] = True
    run = recorded_run(github)
    assert Collected(bt, run, catch_up=0, upload=False).shas == shas(old, run)
    site, github.pages = github.pages["html_url"], None
    assert Collected(bt, run, catch_up=0, site_url=site).shas == shas(old, run)


def test_renaming_the_default_branch_keeps_the_history(bt, github):
    old = recorded_run(github)
    Collected(bt, old)
    github.default_branch = github.renamed["main"] = "trunk"
    run = recorded_run(github)
    assert Collected(bt, run).shas == shas(old, run)


@pytest.mark.parametrize(
    "fault",
    [
        lambda github: github.fail("actions/artifacts$", 500),
        lambda github: github.fail("/zip", 403),
        lambda github: github.storage.cut_off("objects"),
        lambda github: github.bodies.update({github.artifacts[1]["id"]: GOOD_ZIP}),
        lambda github: (github.artifacts.clear(), github.publish("<html>Sign in</html>")),
        lambda github: [artifact.update(expired=True) for artifact in github.artifacts],
    ],
    ids=["listing", "denied", "cut", "other-file", "login-page", "expired"],
)
def test_nothing_is_written_when_the_only_copy_cannot_be_read(bt, github, fault):
    Collected(bt, recorded_run(github))
    fault(github)
    assert Collected(bt, recorded_run(github), status=1).text is None


def test_a_private_site_stops_no_run_until_it_has_the_only_history(bt, github):
    github.enable_pages(public=False)
    github.deployments.append(["in_progress", "failure"])
    site, runs = github.pages["html_url"].rstrip("/"), []
    for _ in range(2):
        runs.append(recorded_run(github))
        got = Collected(bt, runs[-1], site_url=site)
        assert got.shas == shas(*runs) and "warning" not in got.said
        github.deploy({"history.jsonl": got.text})
    github.artifacts.clear()
    got = Collected(bt, recorded_run(github), site_url=site, status=1)
    assert got.text is None and "restore the history" in got.said


@pytest.mark.parametrize("file", ["index.html", "charts/index.yaml"])
@pytest.mark.parametrize("public", [True, False])
def test_a_site_that_the_project_has_is_not_replaced(bt, github, public, file):
    github.enable_pages(public)
    github.deploy({file: "The project's own"})
    github.deployments += [["in_progress", "failure"], ["in_progress"]]
    site, run = github.pages["html_url"], recorded_run(github)
    got = Collected(bt, run, site_url=site, status=1)
    assert got.text is None and "would replace" in got.said and "add a folder" in got.said
    for way_out in ({"site_url": f"{site}timings"}, {"site_url": site, "start_empty": True}, {}):
        assert Collected(bt, run, upload=False, **way_out).shas == shas(run)


def test_artifacts_that_are_listed_only_once_the_run_has_ended(bt, github):
    github.version_3 = True

    def attempt(run, seconds):
        run.listed["status"] = "in_progress"
        run.job("Build it", [("Make", 58), ("Run ./.github/actions/buildtrend/upload", 2)])
        run.job("lint")
        record = timings(run, "gcc", seconds, ts=run.attempt_start() + 10)
        run.artifact(f"timings-{seconds}", {"timings.json": record})
        got = Collected(bt, run)
        run.listed["status"] = "completed"
        return [seconds for job, seconds in got.pick("job", "total_seconds") if job != "lint"]

    first = github.run()
    assert attempt(first, 10) == []
    first.rerun()
    assert attempt(first, 20) == [10]
    assert attempt(github.run(), 30) == [20]
    assert attempt(github.run(), 40) == [20, 30]


def test_backfill_leaves_the_repository_half_of_its_requests(bt, github):
    for _ in range(8):
        run = github.run()
        run.job("build")
        run.artifact("logs", {"timings.json": timings(run)})
        for name in (f"coverage-{run.sha}", f"tests-{run.id}", "report"):
            run.artifact(name, {"other.txt": "no timings"})
    github.requests_left = 520
    got = Collected(bt, run, backfill=100, status=1)
    assert "half of the repository's 1000 requests" in got.said
    assert 490 < github.requests_left < 500 and 1 < len(got.records) < 8
    assert len(github.seen("/zip")) == len(got.records) + 3
    github.requests_left = 1000
    assert Collected(bt, run, backfill=100).pick("source") == [(None,)] * 8


def test_only_copies_that_were_read_and_have_a_newer_one_are_deleted(bt, github):
    def holders():
        return [a["workflow_run"]["id"] for a in github.artifacts if a["name"] == HISTORY]

    runs = [recorded_run(github) for _ in range(4)]
    for run in runs:
        Collected(bt, run)
    github.bodies[github.artifacts[4]["id"]] = GOOD_ZIP
    kept = holders()
    topic, last = recorded_run(github, branch="topic"), recorded_run(github)
    Collected(bt, topic, upload=False, delete_old_copies=True)
    github.permissions = {"actions": "read"}
    assert "actions: write" in Collected(bt, last, upload=False, delete_old_copies=True).said
    assert holders() == kept == [run.id for run in runs]
    github.permissions = None
    assert Collected(bt, last, delete_old_copies=True).shas == shas(*runs, last)
    assert holders() == [runs[0].id, runs[-1].id, last.id]


def packed_run(bt, github, names=("build",)):
    run = github.run()
    run.sha = f"{len(github.runs):04x}" * 10
    pack = pack_table(bt, len(github.runs) - 1, name="build", site=LINUX, start=run.start + 10)
    for name in names:
        record = timings(run, runner=run.job(name)["runner_name"])
        files = {"timings.json": record, "buildtrend.pack": pack.read_bytes()}
        run.artifact(f"timings-{name}", files)
    return run


def test_a_pack_is_renamed_with_its_leg_s_timings(bt, github):
    got = Collected(bt, packed_run(bt, github, ("With gcc", "With clang")))
    assert got.pick("job", "source") == [("With clang", None), ("With gcc", None)]
    assert packs_in(got.detail) == 2


def test_a_pack_with_no_timings_does_not_hide_that_its_job_failed(bt, github):
    run = packed_run(bt, github, ())
    run.job("build", conclusion="failure")
    run.artifact("timings-build", {"buildtrend.pack": (bt.folder / "build-0.pack").read_bytes()})
    got = Collected(bt, run)
    assert got.pick("source", "exit_code") == [("steps", 1)] and "has no timings" in got.said


def test_the_detail_is_kept_in_two_artifacts_and_survives_their_loss(bt, github):
    for count in range(1, 6):
        github.requests.clear()
        got = Collected(bt, packed_run(bt, github), delete_old_copies=True)
        assert packs_in(got.detail) == count and len(github.seen("/zip")) <= 3
    copies = [a for a in github.artifacts if a["name"] == HISTORY]
    assert len(copies) == 2
    whole = got.detail.read_bytes()

    newer = whole.replace(b" 1 ", b" 2 ", 1)
    github.bodies[copies[0]["id"]] = zipped({"history.jsonl": got.text, "history.detail": newer})
    assert "newer" in Collected(bt, github.run(), upload=False, delete_old_copies=True).said
    assert copies[0] in github.artifacts

    github.artifacts.clear()
    github.enable_pages()
    github.deploy({"history.jsonl": got.text, "history.detail": whole})
    assert packs_in(Collected(bt, packed_run(bt, github), upload=False).detail) == 6
    github.site.fail("history.detail", 500)
    assert Collected(bt, github.run(), status=1).text is None


def test_backfill_joins_the_recorded_series_and_replaces_no_recording(bt, github):
    github.page_size = 2
    runs = [github.run() for _ in range(5)]
    github.run(workflow=99).job("another workflow's")
    for run in runs:
        run.job("Build it")
    mine = {"job": "gcc", "machine": "dane"}
    for run in runs[-2:]:
        run.artifact("timings-gcc", {"timings.json": timings(run, **mine)})
    github.exhaust_rate_limit(f"{runs[1].id}/jobs", times=2)
    got = Collected(bt, runs[-1], backfill=3, catch_up=0)
    sources = zip(runs[1:], ["steps", "steps", None, None], strict=True)
    expected = [(run.sha, "gcc", "dane", source) for run, source in sources]
    assert got.pick("sha", "job", "machine", "source") == expected
    for artifact in github.artifacts[:2]:
        artifact["expired"] = True
    again = Collected(bt, runs[-1], backfill=3, catch_up=0)
    assert again.pick("sha", "job", "machine", "source") == expected


def test_backfill_resumes_where_it_stopped(bt, github):
    runs = [github.run() for _ in range(4)]
    for run in runs:
        run.job("build")
    github.exhaust_rate_limit(f"{runs[1].id}/jobs", times=float("inf"))
    assert Collected(bt, runs[-1], backfill=9, status=1).shas == shas(*runs[2:])
    github.faults.clear()
    assert Collected(bt, runs[-1], backfill=9).shas == shas(*runs)
    assert len(github.seen(f"{runs[2].id}/jobs")) == 1


def test_a_next_page_on_another_origin_is_not_followed(bt, github):
    github.page_size, github.link_origin = 1, github.site.url
    run = recorded_run(github)
    run.job("test")
    assert "another server" in Collected(bt, run, status=1).said
    assert github.site.requests == []


def test_the_token_and_its_permission_are_asked_for_by_name(bt, github):
    run = recorded_run(github)
    assert "github.token" in Collected(bt, run, {"GITHUB_TOKEN": ""}, status=2).said
    assert Collected(bt, run, {"GITHUB_TOKEN": "", "GH_TOKEN": TOKEN}).shas == shas(run)
    github.fail("actions", 403, body={"message": "Resource not accessible by integration"})
    assert "actions: read" in Collected(bt, run, status=1).said


@pytest.mark.skipif("BUILDTREND_PUBLIC_DATA" not in os.environ, reason="needs recorded replies")
@pytest.mark.parametrize("name", ["jobs", "jobs-2021", "jobs-failed", "jobs-steps"])
def test_recorded_replies_of_the_real_api(bt, github, name):
    folder = Path(os.environ["BUILDTREND_PUBLIC_DATA"]) / "forge" / "github"
    jobs = json.loads((folder / f"api-{name}.json").read_text())["jobs"]
    run = github.run()
    run.jobs = [{**job, "run_attempt": 1} for job in jobs]
    run.artifact("artifact2", (folder / "artifact-v4.zip").read_bytes())
    got = Collected(bt, run)
    assert "artifact2" not in got.said
    assert {r["job"]: [s["name"] for s in r["sections"]] for r in got.records} == {
        job["name"]: [s["name"] for s in job["steps"] if s["conclusion"] != "skipped"]
        for job in jobs
        if job["conclusion"] not in ("skipped", None)
    }


def test_a_tag_a_cancelled_step_and_jobs_that_still_run(bt, github):
    run = github.run()
    run.job("build", steps=[("Compile", 30, "cancelled")], conclusion="cancelled")
    for name in "pages", "slow":
        run.job(name, status="in_progress", conclusion=None, completed_at=None)
    got = Collected(bt, run, {"GITHUB_REF": "refs/tags/v1"})
    [record] = got.records
    assert (record["branch"], record["sections"][0]["incomplete"]) == ("tags/v1", True)
    assert "collected" not in record and "still running" in got.said


def test_legs_that_overlap_are_told_apart_by_when_they_uploaded(bt, github):
    run = github.run()
    run.job("build (a)", steps=[("Build", 58), ("Upload", 2), ("Clean", 30)])
    run.job("build (b)", steps=[("Build", 88), ("Upload", 2)])
    run.artifact("timings-1", {"out/first-timings.json": timings(run)})
    assert Collected(bt, run).pick("job", "source") == [("build (a)", None), ("build (b)", "steps")]


def test_a_leg_keeps_its_name_when_the_others_record_nothing(bt, github):
    for recording in (("gcc", "clang"), ("gcc",)):
        run = github.run()
        for leg in recording:
            runner = run.job(f"With {leg}")["runner_name"]
            run.artifact(f"timings-{leg}", {"timings.json": timings(run, runner=runner)})
        got = Collected(bt, run, catch_up=0)
    assert got.pick("job") == [("With clang",), ("With gcc",), ("With gcc",)]


@pytest.mark.parametrize(("conclusion", "exit_code"), [("success", 0), ("failure", 1)])
def test_a_record_with_no_status_gets_the_job_s(bt, github, conclusion, exit_code):
    run = github.run()
    run.job("build", conclusion=conclusion)
    cut = timings(run, incomplete=True)
    del cut["exit_code"], cut["total_seconds"]
    run.artifact("timings-build", {"timings.json": cut})
    got = Collected(bt, run)
    assert got.pick("exit_code", "total_seconds", "incomplete") == [(exit_code, 55, None)]
    (bt.folder / "t.json").write_text(json.dumps(cut))
    bt.run("pages", "t.json", out="public")
    assert (bt.folder / "history.jsonl").read_text() == got.text
