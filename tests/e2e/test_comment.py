"""`comment`, and the templates that run it, against the mock forges."""

import re

from mock_github import MockGitHub
from mock_gitlab import PRIVATE_TOKEN, GitLab, Note
from test_check import QUIET, write_history, write_request
from test_github_actions import action_scripts
from test_templates import PATH_WITH_PROGRAM, gitlab_script, run_step
from timings_data import record

ON_GITLAB = {"CI_MERGE_REQUEST_IID": "7", "GITLAB_TOKEN": PRIVATE_TOKEN}
ON_GITHUB = {"GITHUB_REF": "refs/pull/7/merge"}


def comment(bt, forge, env, seconds, job="gcc", **params):
    history, request = write_history(bt, QUIET), write_request(bt, seconds, job=job)
    return bt.run("comment", forge, request, history=history, env=env, **params).stderr


def test_gitlab_updates_its_own_note(bt):
    with GitLab() as gitlab:
        outside = gitlab.project.pipeline().job("check").environment()
        env, notes = {**outside, **ON_GITLAB}, gitlab.project.notes
        assert "not a merge request" in comment(bt, "gitlab", outside, 140)
        assert "GITLAB_TOKEN" in comment(bt, "gitlab", {**env, "GITLAB_TOKEN": ""}, 140)
        comment(bt, "gitlab", env, 140)
        first = notes[0].body
        assert ": regression" in first
        notes += [Note(n, "Fine by me") for n in range(2, 150)] + [Note(150, first)]
        comment(bt, "gitlab", env, 100)
        assert (len(notes), notes[-1].body) == (150, first)
        assert ": passed" in notes[0].body

        comment(bt, "gitlab", env, 100, job="` @all\n/merge\n<b>#1")
        assert len(notes) == 151
        words = re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", notes[-1].body)
        assert "@all" in notes[-1].body and not re.search(r"@all|/merge|<b>|#1", words)
        assert "401" in comment(bt, "gitlab", {**env, "GITLAB_TOKEN": "expired"}, 100, status=1)


def test_github_updates_its_own_comment(bt):
    with MockGitHub() as github:
        outside = github.run().environment()
        env = {**outside, **ON_GITHUB}
        assert "not a pull request" in comment(bt, "github", outside, 140)
        github.comments += [{"id": n, "body": "Fine by me"} for n in range(120)]
        comment(bt, "github", env, 140)
        comment(bt, "github", env, 100)
        comment(bt, "github", env, 140, id="other")
        ours, other = github.comments[120:]
        assert ": passed" in ours["body"]
        assert ": regression" in other["body"]
        github.read_only = True
        assert "read-only" in comment(bt, "github", env, 140)
        assert ": passed" in ours["body"]


def test_the_gitlab_template_checks_and_keeps_no_history(bt):
    history = write_history(bt, QUIET).read_bytes()
    with GitLab() as gitlab:
        gitlab.project.pipeline().job("pages", artifacts={"history.jsonl": history})
        pipeline = gitlab.project.pipeline(status="running", ref="topic")
        pipeline.job("gcc", artifacts={"timings.json": record(900, 140, sha=pipeline.sha)})
        env = {**pipeline.job("check", status="running").environment(), **ON_GITLAB}
        env.update(PATH=PATH_WITH_PROGRAM, TMPDIR=str(bt.folder))
        run_step(bt.folder, gitlab_script(".buildtrend-check", "script"), status=3, **env)
        assert ": regression" in gitlab.project.notes[0].body
        assert not gitlab.project.packages


def test_a_request_whose_jobs_were_all_skipped_passes(bt):
    history = {"history.jsonl": write_history(bt, QUIET).read_bytes()}
    with GitLab() as gitlab, MockGitHub() as github:
        gitlab.project.pipeline().job("pages", artifacts=history)
        github.run().artifact("buildtrend-history", history)
        job = gitlab.project.pipeline(status="running", ref="topic").job("check", status="running")
        for script, env in (
            (gitlab_script(".buildtrend-check", "script"), job.environment()),
            (*action_scripts("check"), github.run("topic", "pull_request").environment()),
        ):
            env.update(PATH=PATH_WITH_PROGRAM, TMPDIR=str(bt.folder))
            assert "nothing to check" in run_step(bt.folder, script, **env)


def test_the_github_action_writes_a_summary(bt):
    history, summary = write_history(bt, QUIET).read_bytes(), bt.folder / "summary.md"
    with MockGitHub() as github:
        github.run().artifact("buildtrend-history", {"history.jsonl": history})
        run = github.run("topic", "pull_request")
        run.job("gcc")
        run.artifact("timings-gcc", {"timings.json": record(900, 140, sha=run.sha)})
        env = {**run.environment(), **ON_GITHUB, "GITHUB_STEP_SUMMARY": str(summary)}
        env.update(PATH=PATH_WITH_PROGRAM, TMPDIR=str(bt.folder))
        (script,) = action_scripts("check")
        assert "::warning::The build is slower" in run_step(bt.folder, script, **env)
        assert ": regression" in summary.read_text()
        assert github.comments[0]["body"].endswith(summary.read_text())
        run_step(bt.folder, script, status=3, FAIL="true", **env)
