"""The actions and the workflow for GitHub, linted and run step by step."""

import json
import re
import shutil

import pytest
import yaml
from harness import ROOT
from mock_github import MockGitHub
from test_templates import PATH_WITH_PROGRAM, SHELL_FILE, needs, records, run, run_step

pytestmark = pytest.mark.once

ACTIONS = ROOT / "templates" / "github"


def action_steps(name):
    return yaml.safe_load((ACTIONS / name / "action.yml").read_text())["runs"]["steps"]


def action_scripts(name):
    return [step["run"] for step in action_steps(name) if "run" in step]


def test_each_matrix_leg_uploads_under_a_name_of_its_own(tmp_path):
    (stage,) = action_scripts("upload")
    assert "::warning::" in run_step(tmp_path, stage, GITHUB_JOB="build")
    assert not (tmp_path / "GITHUB_OUTPUT").exists()
    for leg in ("a/b", "a:b"):
        variables = {"GITHUB_JOB": "build", "BUILDTREND_JOB": leg, "BUILDTREND_TIMINGS": "my file"}
        run_step(tmp_path, f". '{SHELL_FILE}'; run_section b Build open '' true", **variables)
        run_step(tmp_path, stage, **variables)
        staged = tmp_path / "RUNNER_TEMP" / "buildtrend-upload" / "timings.json"
        assert json.loads(staged.read_text())["job"] == leg
    names = set((tmp_path / "GITHUB_OUTPUT").read_text().splitlines())
    assert len(names) == 2
    assert all(re.fullmatch(r"name=timings-build-\d+", name) for name in names)


def test_a_leg_is_named_by_its_matrix(tmp_path):
    (stage,) = action_scripts("upload")
    run_step(tmp_path, f". '{SHELL_FILE}'; run_section b Build open '' true", GITHUB_JOB="build")
    for matrix, name in (
        (None, "build"),
        ({"cc": "gcc", "std": 17, "flags": ""}, "build (gcc, 17)"),
        ({"a: b": {"c": ['"é": $(x) & \\', True]}}, 'build ("é": $(x) & \\, true)'),
    ):
        text = json.dumps(matrix, indent=2, ensure_ascii=False)
        run_step(tmp_path, stage, GITHUB_JOB="build", MATRIX=text)
        staged = tmp_path / "RUNNER_TEMP" / "buildtrend-upload" / "timings.json"
        recorded = json.loads((tmp_path / "timings.json").read_text())
        assert json.loads(staged.read_text()) == {**recorded, "job": name}


def test_github_publishes_from_its_artifact_then_from_the_site(tmp_path):
    collect, draw = action_scripts("publish")
    kept_as = action_steps("publish")[-1]["with"]
    timings = {"schema": 1, "machine": "linux", "job": "gcc", "exit_code": 0, "sections": []}
    history = tmp_path / "history.jsonl"
    with MockGitHub() as github:

        def publish(status=0, **inputs):
            latest = github.run()
            latest.job("gcc")
            record = {**timings, "sha": latest.sha, "ts": latest.start + 6, "total_seconds": 5}
            latest.artifact("timings-build-1", {"timings.json": record})
            variables = {**latest.environment(), **inputs, "PATH": PATH_WITH_PROGRAM}
            # Without catching up, earlier runs can come only from a copy of the history.
            run_step(tmp_path, collect, status=status, MORE_FLAGS="--catch-up\n0", **variables)
            return latest

        first = publish()
        artifact = first.artifact(kept_as["name"], {history.name: history.read_bytes()})
        second = publish()
        run_step(tmp_path, draw, PATH=PATH_WITH_PROGRAM, OUT="my site")
        github.site.files["/history.jsonl"] = (tmp_path / "my site/history.jsonl").read_bytes()
        artifact["expired"] = True
        third = publish(SITE_URL=github.site.url)
        assert [record["sha"] for record in records(history)] == [first.sha, second.sha, third.sha]

        github.site.fail("history.jsonl", 403)
        publish(status=1, SITE_URL=github.site.url)
        assert not history.exists()


@needs("actionlint", "shellcheck")
def test_the_workflow_passes_actionlint(tmp_path):
    run(tmp_path, "git", "init")
    shutil.copytree(ACTIONS, tmp_path / ".github" / "actions" / "buildtrend")
    (tmp_path / ".github" / "workflows").mkdir()
    shutil.copy(ACTIONS / "workflow.yml", tmp_path / ".github" / "workflows")
    run(tmp_path, "actionlint")


@needs("actionlint", "shellcheck")
def test_our_own_workflow_passes_actionlint():
    run(ROOT, "actionlint", ".github/workflows/ci.yml")


@needs("shellcheck")
def test_the_scripts_pass_shellcheck(tmp_path):
    for name in ("setup", "upload", "publish", "check"):
        for script in action_scripts(name):
            run(tmp_path, "shellcheck", "--shell=bash", "-", stdin=f"set -e\n{script}")
