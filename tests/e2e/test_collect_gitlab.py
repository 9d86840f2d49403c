"""`buildtrend collect gitlab` against the mock GitLab."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from harness import ROOT, clean_environment
from mock_gitlab import JOB_TOKEN, PRIVATE_TOKEN, GitLab, Project
from timings_data import record

OWN_TOKEN = {"GITLAB_TOKEN": PRIVATE_TOKEN}


@pytest.fixture
def gitlab():
    with GitLab() as server:
        yield server


def recorded(pipeline, name="gcc", machine="dane", seconds=100, **details):
    timings = record(pipeline.id, seconds, sha=pipeline.sha, job=name, machine=machine)
    return pipeline.job(name, artifacts={"timings.json": timings}, **details)


def collect(bt, pipeline, status=0, env=None, **flags):
    """Runs the pipeline's `pages` job in a clean folder. It gets `records` and `stderr`."""
    path = bt.folder / "history.jsonl"
    path.unlink(missing_ok=True)
    job = pipeline.job("pages", status="running")
    env = {**job.environment(), "BUILDTREND_RETRY_DELAY": "0.001", **(env or {})}
    done = bt.run("collect", "gitlab", history=path.name, status=status, env=env, **flags)
    job.status, job.stderr, job.records = "failed" if status else "success", done.stderr, None
    if path.exists():
        job.artifacts = {path.name: path.read_text()}
        job.records = [json.loads(line) for line in path.read_text().splitlines()]
    assert "secret" not in done.stderr.replace("stored secret", "")
    return job


def column(job, key):
    return sorted(row[key] for row in job.records)


def push(bt, gitlab, outcome="success", **flags):
    """A whole pipeline. Its timings then expire, so only a copy of the history can keep them."""
    pipeline = gitlab.project.pipeline(status="running")
    build = recorded(pipeline)
    pages = collect(bt, pipeline, **flags)
    pipeline.status, build.artifacts = outcome, {}
    return pages


def test_every_job_at_every_depth_and_on_every_page(bt, gitlab):
    top = gitlab.project.pipeline()
    dane = top.child("dane")
    for number in range(130):
        recorded(dane, f"job {number}")
    recorded(top, "lint")
    recorded(dane.child("deeper").child("deepest"), "broken", status="failed")
    dane.job("allocate")
    dane.job("docs", artifacts={"index.html": ""})
    top.trigger("switched off", status="skipped")
    gitlab.latency = 0.005
    pages = collect(bt, top)
    assert column(pages, "job") == sorted(["lint", "broken", *(f"job {n}" for n in range(130))])
    assert "warning" not in pages.stderr
    assert 1 < gitlab.most_at_once <= 8
    assert not gitlab.storage.requests


def test_the_latest_try_with_timings_counts_and_gets_the_forges_facts(bt, gitlab):
    top = gitlab.project.pipeline()
    recorded(top, seconds=1, status="failed")
    second = recorded(top, seconds=2)
    top.job("gcc", status="canceled")
    (row,) = collect(bt, top).records
    assert (row["total_seconds"], row["job_id"], row["url"]) == (2, str(second.id), second.url)
    assert (row["queue_seconds"], row["runner"], row["branch"]) == (2.5, "runner-7", "main")


def test_another_project_only_when_asked_for_and_allowed(bt, gitlab):
    top, other = gitlab.project.pipeline(), Project(gitlab, 9, "group/other")
    top.trigger("downstream", theirs := other.pipeline())
    recorded(theirs, "theirs")
    recorded(top, "ours")
    assert column(collect(bt, top, no_package=True), "job") == ["ours"]
    assert not gitlab.seen("projects/9/")
    other.allows_job_token = False
    assert "'downstream' is left out" in collect(bt, top, other_projects=True).stderr
    other.allows_job_token = True
    assert column(collect(bt, top, other_projects=True), "job") == ["ours", "theirs"]


def test_a_running_child_is_warned_of_and_caught_up_on(bt, gitlab):
    top = gitlab.project.pipeline()
    recorded(child := top.child("dane", status="running"), "early")
    assert re.search("'dane' is still running.*strategy: depend", collect(bt, top).stderr)
    recorded(child, "late")
    child.status = "success"
    assert column(push(bt, gitlab), "job") == ["early", "gcc", "late"]


def test_a_pipeline_has_its_children_and_every_try(bt, gitlab):
    top = gitlab.project.pipeline()
    for delay, status in (0, "failed"), (500, "success"):
        timings = record(top.id, 60, sha=top.sha, job="gcc", machine="dane")
        timings["ts"] += delay
        top.job("gcc", artifacts={"timings.json": timings}, status=status)
    recorded(top.child("dane", status="running"), "clang", seconds=120)
    collect(bt, top)
    (row,) = bt.view("pipelines", history="history.jsonl")
    assert (row["pipeline_id"], row["jobs"], row["runs"]) == (str(top.id), 2, 3)
    assert (row["runner_seconds"], row["runs_without_queue"]) == (240, 0)


def test_the_new_name_of_the_bridges_route(bt, gitlab):
    gitlab.bridges_route = "trigger_jobs"
    recorded((top := gitlab.project.pipeline()).child("dane"))
    assert column(collect(bt, top), "job") == ["gcc"]


@pytest.mark.parametrize("version", ["17", "18", "19"])
@pytest.mark.parametrize("access", ["private", "public", "own token"])
def test_each_column_of_the_job_token_table(bt, gitlab, version, access):
    gitlab.job_token, gitlab.project.public = version, access == "public"
    recorded((top := gitlab.project.pipeline()).child("dane"))
    env = OWN_TOKEN if access == "own token" else None
    if access == "private" and version != "19":
        assert "Handing timings over in a package" in collect(bt, top, status=1).stderr
    else:
        assert column(collect(bt, top, env=env), "job") == ["gcc"]
        tokens = {
            r.headers["PRIVATE-TOKEN"] or r.headers["JOB-TOKEN"] for r in gitlab.seen("^GET /api")
        }
        assert tokens == {PRIVATE_TOKEN if env else JOB_TOKEN}


def test_concurrent_jobs_hand_over_with_the_template(bt, gitlab):
    template = yaml.safe_load((ROOT / "templates" / "gitlab" / "buildtrend.yml").read_text())
    script = "\n".join(template[".buildtrend-hand-over"]["after_script"])
    gitlab.project.allows_duplicates = False
    gitlab.fail("^PUT", 400, times=1, body="Name has already been taken")
    gitlab.job_token, gitlab.redirects = "17", True
    top, uploads = gitlab.project.pipeline(), []
    for machine in ("corona", "dane", "tioga"):
        job = recorded(top.child(machine), machine=machine)
        (folder := bt.folder / machine).mkdir()
        (folder / "timings.json").write_text(json.dumps(job.artifacts["timings.json"]))
        env = clean_environment(**job.environment(), BUILDTREND_PARENT_PIPELINE=str(top.id))
        uploads.append(subprocess.Popen(["sh", "-c", script], cwd=folder, env=env))
    assert [upload.wait(60) for upload in uploads] == [0, 0, 0]
    assert column(collect(bt, top), "machine") == ["corona", "dane", "tioga"]
    assert not gitlab.storage.tokens_seen()
    assert len({request.path for request in gitlab.seen("^PUT .*timings")}) == 3


def test_handed_over_files_are_found_under_any_number(bt, gitlab):
    gitlab.job_token, top = "18", gitlab.project.pipeline()
    for slot in (1, 8, 16, 170):
        gitlab.project.upload(f"buildtrend/{top.id}/timings-{slot}.json", record(slot))
    gitlab.project.upload(f"buildtrend-docs/{top.id}/timings-2.json", record(2))
    assert len(collect(bt, top).records) == 4


def test_no_token_reaches_storage_or_the_site(bt, gitlab):
    gitlab.redirects = True
    push(bt, gitlab)
    assert len(push(bt, gitlab).records) == 2
    assert gitlab.storage.requests and gitlab.pages.requests
    assert gitlab.storage.tokens_seen() == gitlab.pages.tokens_seen() == []


def test_passing_faults_are_retried(bt, gitlab):
    gitlab.rate_limit("/jobs$", times=2)
    gitlab.fail("bridges", 502, times=1)
    gitlab.cut_off("timings.json", times=2)
    assert column(push(bt, gitlab), "job") == ["gcc"]


def test_one_bad_job_does_not_cost_the_others(bt, gitlab):
    top = gitlab.project.pipeline()
    recorded(top)
    top.job("garbled", artifacts={"timings.json": '{"schema": 1,'})
    gitlab.fail(f"jobs/{recorded(top, 'restricted').id}/", 403)
    gitlab.cut_off(f"jobs/{recorded(top, 'cut').id}/")
    pages = collect(bt, top, status=1)
    assert column(pages, "job") == ["gcc"]
    assert "(garbled)" in pages.stderr and "(restricted)" in pages.stderr
    gitlab.faults.clear()
    assert column(push(bt, gitlab), "job") == ["cut", "gcc", "gcc", "restricted"]


@pytest.fixture(params=["artifacts", "package"])
def keeper(request, gitlab):
    """Flags that leave only one way to keep the history through a loss."""
    if request.param == "package":
        gitlab.fail("^GET .*/pipelines$", 403)
    return {"no_package": True} if request.param == "artifacts" else {}


def test_loss_by_a_red_pipeline(bt, gitlab, keeper):
    for outcome in ("success", "failed", "manual"):
        push(bt, gitlab, outcome, **keeper)
    assert len(push(bt, gitlab, **keeper).records) == 4


@pytest.mark.parametrize("count", [1, 45])
def test_loss_by_green_pipelines_without_the_job(bt, gitlab, keeper, count):
    push(bt, gitlab, **keeper)
    for _ in range(count):
        gitlab.project.pipeline(source="schedule").job("nightly")
    assert len(push(bt, gitlab, **keeper).records) == 2


def test_loss_by_a_lower_id_that_ends_later(bt, gitlab, keeper):
    build = recorded(slow := gitlab.project.pipeline(status="running"))
    push(bt, gitlab, catch_up=0, **keeper)
    collect(bt, slow, **keeper)
    slow.status, build.artifacts = "success", {}
    assert len(push(bt, gitlab, **keeper).records) == 3


def test_loss_by_two_pipelines_that_extend_the_same_base(bt, gitlab):
    first = push(bt, gitlab, no_package=True)
    hidden, first.artifacts = first.artifacts, {}
    assert len(push(bt, gitlab, no_package=True, start_empty=True).records) == 1
    first.artifacts = hidden
    assert len(push(bt, gitlab, no_package=True).records) == 3


@pytest.mark.parametrize("place", ["package", "site"])
@pytest.mark.parametrize("loss", ["expiry", "renaming"])
def test_loss_of_the_artifact(bt, gitlab, place, loss):
    pages = push(bt, gitlab)
    if place == "site":
        gitlab.pages.files["/history.jsonl"] = pages.artifacts["history.jsonl"]
        gitlab.project.packages.clear()
    if loss == "expiry":
        pages.artifacts = {}
    else:
        pages.name = "publish"
    assert len(push(bt, gitlab).records) == 2


@pytest.mark.parametrize("route", ["packages", "/raw/", "/pipelines$", "/jobs$"])
def test_a_source_that_fails_stops_an_empty_start(bt, gitlab, route):
    gitlab.fail(route, 503)
    pages = push(bt, gitlab, status=1)
    assert pages.records is None and "--start-empty" in pages.stderr
    assert not gitlab.seen("^PUT")


def test_a_hidden_project_is_not_an_absent_history(bt, gitlab):
    assert push(bt, gitlab, status=1, env={"CI_JOB_TOKEN": ""}).records is None


@pytest.mark.parametrize("version", ["18", "19"])
def test_a_login_page_stops_only_a_run_that_is_not_the_first(bt, gitlab, version):
    gitlab.job_token = version
    first = push(bt, gitlab)
    assert gitlab.seen("sign_in") and "history: cannot" not in first.stderr
    first.artifacts = {}
    gitlab.project.packages.clear()
    stopped = push(bt, gitlab, status=1)
    assert stopped.records is None and "an earlier job published a site" in stopped.stderr
    assert len(push(bt, gitlab, start_empty=True).records) == 1


def test_a_first_run_with_no_timings_does_not_stop_the_second(bt, gitlab):
    assert collect(bt, gitlab.project.pipeline()).records == []
    assert len(push(bt, gitlab).records) == 1


@pytest.mark.parametrize("private", [False, True])
def test_a_site_that_the_project_has_is_not_replaced(bt, gitlab, private):
    gitlab.job_token, gitlab.pages.private = "17", private
    gitlab.pages.files["/index.html"] = "<h1>Manual</h1>"
    gitlab.project.pipeline().job("pages", artifacts={"public/index.html": "<h1>Manual</h1>"})
    top = gitlab.project.pipeline(status="running")
    gitlab.project.upload(f"buildtrend/{top.id}/timings-1.json", record(1))
    stopped = collect(bt, top, status=1)
    assert stopped.records is None and "A site that you already have" in stopped.stderr
    in_folder = {
        "site_url": f"{gitlab.pages.url}/timings",
        **({"start_empty": True} if private else {}),
    }
    assert len(collect(bt, top, **in_folder).records) == 1


def test_an_expired_token_gives_way_to_the_job_token(bt, gitlab):
    push(bt, gitlab)
    pages = push(bt, gitlab, env={"GITLAB_TOKEN": "expired"})
    assert len(pages.records) == 2 and "warning: GITLAB_TOKEN is refused" in pages.stderr


def for_check(bt, gitlab, pipeline):
    job = pipeline.job("timings", status="running")
    env = {**job.environment(), "CI_MERGE_REQUEST_PROJECT_ID": str(gitlab.project.id)}
    path = bt.folder / f"{job.id}.jsonl"
    flags = {"history": path, "history_name": "history.jsonl", "for_check": True}
    done = bt.run("collect", "gitlab", env={**env, "BUILDTREND_RETRY_DELAY": "0.001"}, **flags)
    return [json.loads(line)["job"] for line in path.read_text().splitlines()], done.stderr


@pytest.mark.parametrize("public", [False, True])
def test_a_fork_is_checked_against_its_target(bt, gitlab, public):
    push(bt, gitlab)
    gitlab.project.public, gitlab.project.allows_job_token = public, False
    fork = Project(gitlab, 9, "someone/demo", public)
    recorded(request := fork.pipeline(ref="topic"), "forked")
    jobs, said = for_check(bt, gitlab, request)
    assert jobs == (["gcc", "forked"] if public else ["forked"])
    assert ("nothing to compare with" in said) != public


def test_a_check_reads_hand_overs_needs_no_history_and_keeps_none(bt, gitlab):
    gitlab.job_token, request = "17", gitlab.project.pipeline()
    gitlab.project.upload(f"buildtrend/{request.id}/timings-5.json", record(1, job="handed"))
    gitlab.fail("/raw/", 503)
    assert for_check(bt, gitlab, request)[0] == ["handed"]
    assert not gitlab.seen("^PUT")


def test_the_old_package_is_read_and_old_hand_overs_are_deleted(bt, gitlab):
    project = gitlab.project
    for count in (1, 2):
        lines = "".join(json.dumps(record(number)) + "\n" for number in range(count))
        project.upload("buildtrend/history/history.jsonl", lines)
    for path in ("7/timings-1.json", "8/program.tar.gz"):
        project.upload(f"buildtrend/{path}", "{}").created = time.time() - 8 * 86400
    project.upload("buildtrend/9/timings-1.json", "{}")
    jobs = [push(bt, gitlab) for _ in range(2)]
    assert len(jobs[-1].records) == 4
    assert {v for _, v in project.packages} == {"8", "9", *(f"history-{job.id}" for job in jobs)}


@pytest.mark.parametrize("maintainer", [True, False])
def test_the_registry_alone_keeps_the_history_in_proportion_to_its_size(bt, gitlab, maintainer):
    project = gitlab.project
    project.maintainer, project.allows_duplicates = maintainer, False
    gitlab.job_token = "18"
    for count in range(1, 5 if maintainer else 31):
        pages = push(bt, gitlab)
        size, pages.artifacts = len(pages.artifacts["history.jsonl"]), {}
        assert len(pages.records) == count and "no extra copy" not in pages.stderr
        stored = sum(len(content) for p in project.packages.values() for _, content in p.files)
        # A copy for each pipeline would make it 15 times the size.
        assert stored <= (2 if maintainer else 5) * size
    newest = list(project.packages.values())[-1]
    newest.files[0] = ("history.jsonl", b"<html>")
    assert len(push(bt, gitlab).records) >= count


def test_the_package_is_replaced_only_from_the_default_branch_and_once_read(bt, gitlab):
    push(bt, gitlab)
    recorded(topic := gitlab.project.pipeline(ref="topic"))
    assert column(collect(bt, topic), "branch") == ["main", "topic"]
    gitlab.cut_off("^GET .*packages")
    assert "not replaced" in push(bt, gitlab).stderr
    assert len(gitlab.seen("^PUT")) == 1


def test_a_missed_pipeline_is_caught_up_on_once(bt, gitlab):
    missed = recorded(gitlab.project.pipeline(status="canceled").child("dane"))
    push(bt, gitlab)
    assert len(push(bt, gitlab).records) == 3
    assert len(gitlab.seen(f"jobs/{missed.id}/.*timings")) == 1


def test_a_missing_variable_is_named(bt):
    assert "CI_API_V4_URL" in bt.run("collect", "gitlab", history="h.jsonl", status=2).stderr


def log(pipeline, own_sections=True):
    def section(name, title, start, end, inside=""):
        return (
            f"section_start:{pipeline.time + start}:{name}\r\x1b[0K{title}\n{inside}"
            f"section_end:{pipeline.time + end}:{name}\r\x1b[0K"
        )

    build = section("build", "Build", 10, 70, section("link", "Link", 60, 70))
    return section("get_sources", "Getting source from Git repository", 0, 5) + section(
        "step_script",
        'Executing "step_script" stage of the job script',
        5,
        80,
        build * own_sections,
    )


def old_pipelines(gitlab, count):
    pipelines = [gitlab.project.pipeline() for _ in range(count)]
    return [p.child("dane-build-and-test").job("gcc", log=log(p)) for p in pipelines]


def backfill(bt, gitlab, count, env=OWN_TOKEN, **flags):
    return collect(bt, gitlab.project.pipeline(), backfill=count, env=env, **flags)


def test_backfill_makes_records_like_recorded_ones(bt, gitlab):
    *_, failed, last = old_pipelines(gitlab, 4)
    failed.status = "failed"
    last.pipeline.job("pages", log=last.log)
    last.pipeline.job("erased")
    rows = backfill(bt, gitlab, 2).records
    assert [(r["sha"], r["machine"], r["exit_code"]) for r in rows] == [
        (failed.pipeline.sha, "dane", 1),
        (last.pipeline.sha, "dane", 0),
    ]
    sections = {(s["name"], s["depth"], s["parent"], s["seconds"]) for s in rows[0]["sections"]}
    assert sections == {("build", 0, "", 60), ("link", 1, "build", 10)}


def test_backfill_names_machines(bt, gitlab):
    old = gitlab.project.pipeline()
    text = log(old, own_sections=False)
    old.job("known", log=text)
    old.job("tagged", log=text, tag_list=["x86", "docker"])
    old.job("plain", log=text)
    old.child("on-tioga").job("gcc", log=text)
    old.child("second").job("gcc", log=text)
    recorded(now := gitlab.project.pipeline(), "known", "alder")
    recorded(now, "gcc", "tioga")
    rows = [r for r in collect(bt, now, backfill=1, env=OWN_TOKEN).records if r["sha"] == old.sha]
    assert {f"{row['machine']}/{row['job']}" for row in rows} == {
        *("alder/known", "docker/tagged", "gitlab/plain", "tioga/gcc", "second/gcc")
    }
    assert {len(row["sections"]) for row in rows} == {2}


def test_backfill_never_replaces_recorded_timings(bt, gitlab):
    pages = push(bt, gitlab)
    pages.pipeline.job("gcc", log=log(pages.pipeline))
    (row,) = backfill(bt, gitlab, 5).records
    assert gitlab.seen("trace")
    assert row.items() >= pages.records[0].items() and "source" not in row


def test_backfill_waits_for_the_rate_limit(bt, gitlab):
    old_pipelines(gitlab, 1)
    gitlab.rate_limit("trace", seconds=1)
    assert len(backfill(bt, gitlab, 1).records) == 1
    refused, again = gitlab.seen("trace")
    assert again.time - refused.time >= 1


def test_backfill_resumes(bt, gitlab):
    jobs = old_pipelines(gitlab, 4)
    gitlab.rate_limit(f"{jobs[1].id}/trace", times=1000)
    assert len(backfill(bt, gitlab, 10, status=1).records) == 2
    gitlab.faults.clear()
    gitlab.requests.clear()
    assert len(backfill(bt, gitlab, 10).records) == 4
    assert len(gitlab.seen("trace")) == 2


def test_backfill_with_the_job_token_needs_a_public_project(bt, gitlab):
    old_pipelines(gitlab, 2)
    assert "GITLAB_TOKEN" in backfill(bt, gitlab, 5, env=None, status=1).stderr
    gitlab.project.public = True
    assert len(backfill(bt, gitlab, 5, env=None).records) == 2


@pytest.mark.skipif("BUILDTREND_PUBLIC_DATA" not in os.environ, reason="needs the public data")
@pytest.mark.parametrize("name", ["api-jobs.json", "api-jobs-2.json"])
def test_recorded_replies(bt, gitlab, name):
    folder = Path(os.environ["BUILDTREND_PUBLIC_DATA"]) / "forge" / "gitlab"
    listed = json.loads((folder / name).read_text())
    old = gitlab.project.pipeline()
    for fields in listed:
        old.job(
            "", id=fields["id"], log=(folder / "log-runner-16.6.log").read_bytes()
        ).fields = fields
    rows = backfill(bt, gitlab, 1).records
    assert {(row["job"], row["sha"], row["queue_seconds"]) for row in rows} == {
        (job["name"], job["commit"]["id"], job["queued_duration"])
        for job in listed
        if job["status"] in ("success", "failed") and job["name"] != "pages"
    }


@pytest.mark.parametrize(("body", "cause"), [("<html>", "not JSON"), ("{}", "not a list")])
def test_a_listing_that_is_something_else_fails_the_run(bt, gitlab, body, cause):
    top = gitlab.project.pipeline()
    recorded(top)
    gitlab.fail(f"pipelines/{top.id}/jobs", 200, body=body)
    assert cause in collect(bt, top, status=1).stderr


def test_a_token_that_may_read_no_artifact_fails_the_run(bt, gitlab):
    top = gitlab.project.pipeline()
    gitlab.fail(f"jobs/{recorded(top).id}/", 403)
    assert "may not read any job's artifacts" in collect(bt, top, status=1).stderr


def test_a_record_with_no_status_gets_the_job_s(bt, gitlab):
    top = gitlab.project.pipeline()
    for name, status in (("passed", "success"), ("failed", "failed"), ("killed", "success")):
        job = top.job(name, status=status)
        cut = {"ts": job.started + 10, "incomplete": True, "sections": []}
        job.artifacts = {"timings.json": cut | ({"exit_code": None} if name == "killed" else {})}
    got = {r["job"]: (r["exit_code"], r.get("total_seconds")) for r in collect(bt, top).records}
    assert got == {"passed": (0, 90), "failed": (1, 90), "killed": (None, None)}


def test_eight_runs_at_once_keep_all_records(bt, gitlab):
    tops = [gitlab.project.pipeline(status="running") for _ in range(8)]
    for top in tops:
        recorded(top)
    envs = [top.job("pages", status="running").environment() for top in tops]
    words = "collect", "gitlab", "--history=h.jsonl", "--catch-up=0", "--no-package"
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda env: bt.run(*words, env=env), envs))
    assert len((bt.folder / "h.jsonl").read_text().splitlines()) == 8
