"""The CI templates: GitLab's run by gitlab-ci-local, and GitHub's linted and run step by step."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml
from harness import BINARY, ROOT, clean_environment
from mock_github import MockGitHub
from mock_gitlab import JOB_TOKEN, GitLab
from mock_http import FileServer

pytestmark = pytest.mark.skipif(
    "sanitize" in BINARY.parent.name, reason="the templates are run once, with the optimised build"
)

INCLUDE = ROOT / "templates" / "gitlab" / "buildtrend.yml"
ACTIONS = ROOT / "templates" / "github"
SHELL_FILE = ROOT / "shell" / "buildtrend.sh"
# The tools of .ci/run come first, for their Node. An installed buildtrend must not be found.
PATH = os.pathsep.join(
    folder
    for folder in [str(ROOT / ".tools" / "bin"), *os.get_exec_path()]
    if not shutil.which("buildtrend", path=folder)
)
PATH_WITH_PROGRAM = f"{BINARY.parent}{os.pathsep}{PATH}"

PARENT = yaml.safe_load(INCLUDE.with_name("example.yml").read_text())
# Unlike GitLab, gitlab-ci-local would expand $CI_PIPELINE_ID only in the child.
PARENT[".machine"]["variables"] = {"BUILDTREND_PARENT_PIPELINE": "$TOP"}
CHILD = """
include: [{local: ci/buildtrend.yml}]
.build:
  extends: .buildtrend-%s
  script:
    - . ci/buildtrend.sh
    - run_section configure Configure collapsed "" true
    - run_section build Build collapsed "" test "$CI_JOB_NAME" != "$BROKEN"
gcc: {extends: .build, rules: [{if: $COMPILER == "gcc"}]}
clang: {extends: .build, rules: [{if: $COMPILER == "clang"}]}
"""
MACHINES = {"gcc": "dane", "clang": "corona"}


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool, path=PATH)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}; see .ci/run")


def run(folder, *command, status=0, stdin="", **variables):
    """What the command printed."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=clean_environment(**{"PATH": PATH, "HOME": str(folder), **variables}),
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=180,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def release(tmp_path):
    """A server with the program's tarball, and the `variables` that name it."""
    with tarfile.open(tmp_path / "release.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(BINARY, "buildtrend-1.0/bin/buildtrend")
    content = (tmp_path / "release.tar.gz").read_bytes()
    with FileServer() as server:
        server.files["/release.tar.gz"] = content
        server.variables = {
            "BUILDTREND_URL": f"{server.url}/release.tar.gz",
            "BUILDTREND_SHA256": hashlib.sha256(content).hexdigest(),
        }
        yield server


class LocalGitLab(GitLab):
    """gitlab-ci-local has no API, so this one tells of what it has run in `folder`."""

    def __init__(self, folder, variables):
        super().__init__()
        self.folder, self.variables = folder, variables
        self.artifacts = folder / ".gitlab-ci-local" / "artifacts"
        self.builds = []
        (folder / "ci").mkdir(parents=True)
        shutil.copy(INCLUDE, folder / "ci")
        shutil.copy(SHELL_FILE, folder / "ci")
        (folder / ".gitlab-ci.yml").write_text(yaml.safe_dump(PARENT))
        self.git("init", "--initial-branch=main")
        # gitlab-ci-local derives the API's address from this; without it, that is a public one.
        self.git("remote", "add", "origin", f"{self.project.url}.git")

    def git(self, *words):
        return run(self.folder, "git", "-c", "user.name=CI", "-c", "user.email=ci@test", *words)

    def answer(self, request):
        for job in self.builds:
            if (path := self.artifacts / job.name / "timings.json").exists():
                job.artifacts = {"timings.json": path.read_bytes()}
        return super().answer(request)

    def run_pipeline(self, recording="record", broken="none", **variables):
        """Commits and runs. Of the pipeline, only what `pages` kept is left afterwards."""
        (self.folder / "ci" / "child.yml").write_text(CHILD % recording)
        self.git("add", "ci", ".gitlab-ci.yml")
        self.git("commit", "--allow-empty", "-m", "Change")
        # Both count pipelines from 1000, children included.
        pipeline = self.project.pipeline(
            status="running",
            sha=self.git("rev-parse", "HEAD").strip(),
        )
        self.builds = [
            pipeline.child(machine).job(name, status="failed" if name == broken else "success")
            for name, machine in MACHINES.items()
        ]
        shutil.rmtree(self.artifacts, ignore_errors=True)
        # Unlike GitLab, it cleans an isolated job's folder before after_script.
        isolation = "--no-shell-isolation" if recording == "hand-over" else "--shell-isolation"
        output = self.run_locally(isolation, BROKEN=broken, TOP=str(pipeline.id), **variables)
        # A child's failure does not reach gitlab-ci-local's exit status.
        assert set(re.findall(r"(?m)^\s*FAIL +(?:\S+ -> )?(\S+)", output)) == {broken} - {"none"}, (
            output
        )
        history = self.artifacts / "pages" / "history.jsonl"
        pipeline.job("pages", artifacts={"history.jsonl": history.read_bytes()})
        pipeline.status = "success" if broken == "none" else "failed"
        while self.builds:
            self.builds.pop().artifacts = {}
        return pipeline.sha

    def run_locally(self, *words, **variables):
        forced = {"GITLAB_CI": "true", "CI_JOB_TOKEN": JOB_TOKEN, "CI_API_V4_URL": self.api}
        (self.folder / ".gitlab-ci-local-variables.yml").write_text(
            json.dumps({**forced, **self.variables, **variables})
        )
        return run(
            self.folder,
            "gitlab-ci-local",
            "--force-shell-executor",
            "--no-artifacts-to-source",
            "--no-color",
            "--concurrency=1",
            f"--ignore-predefined-vars={','.join([*forced, *variables, 'CI_PIPELINE_SOURCE'])}",
            *words,
        )


@needs("gitlab-ci-local", "rsync", "curl")
def test_three_gitlab_pipelines_build_one_history(tmp_path, release):
    with LocalGitLab(tmp_path / "project", release.variables) as gitlab:
        # With no registry, the red pipeline's artifact is the only copy of the history.
        gitlab.project.registry = False
        red = gitlab.run_pipeline(broken="clang", BUILDTREND_COLLECT_FLAGS="--no-package")
        gitlab.project.registry = True
        green = gitlab.run_pipeline()
        assert len(release.requests) == 1, "the second pipeline has the tarball in its cache"
        gitlab.job_token = "17"
        handed_over = gitlab.run_pipeline(recording="hand-over")

        kept = gitlab.artifacts / "pages"
        history = records(kept / "history.jsonl")
        assert sorted(
            (r["sha"], r["machine"], r["job"], r["exit_code"]) for r in history
        ) == sorted(
            (sha, machine, job, int((sha, job) == (red, "clang")))
            for sha in (red, green, handed_over)
            for job, machine in MACHINES.items()
        )
        for record in history:
            assert [section["name"] for section in record["sections"]] == ["Configure", "Build"]
        assert records(kept / "public" / "history.jsonl") == history
        assert len(list((kept / "public").glob("*.svg"))) == 2

        assert "pages" in gitlab.run_locally("--list")
        assert "pages" not in gitlab.run_locally("--list", CI_COMMIT_BRANCH="topic")


def gitlab_script(job, key):
    return "\n".join(yaml.safe_load(INCLUDE.read_text())[job].get(key, []))


def action_steps(name):
    return yaml.safe_load((ACTIONS / name / "action.yml").read_text())["runs"]["steps"]


def action_scripts(name):
    return [step["run"] for step in action_steps(name) if "run" in step]


def run_step(folder, script, **details):
    """Runs a script as both forges do, and gives it the files of GitHub's runner."""
    files = {name: str(folder / name) for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "RUNNER_TEMP")}
    return run(folder, "bash", "-eo", "pipefail", "-c", script, **files, **details)


def install_script(forge):
    if forge == "gitlab":
        return gitlab_script(".buildtrend-install", "before_script")
    return action_scripts("setup")[1]


@needs("curl")
@pytest.mark.parametrize("forge", ["gitlab", "github"])
def test_only_the_expected_tarball_is_unpacked(tmp_path, release, forge):
    script = install_script(forge)
    assert "BUILDTREND_URL: is needed" in run_step(tmp_path, script, status=1)
    wrong = {**release.variables, "BUILDTREND_SHA256": "0" * 64}
    assert "does not match" in run_step(tmp_path, script, status=1, **wrong)
    assert not list(tmp_path.rglob("bin"))

    next(tmp_path.rglob("buildtrend.tar")).write_text("a damaged cache")
    for _ in range(2):
        run_step(tmp_path, script, **release.variables)
        assert len(release.requests) == 2
    (program,) = tmp_path.rglob("bin/buildtrend")
    assert "buildtrend" in run(tmp_path, program, "--version")
    if forge == "github":
        assert Path((tmp_path / "GITHUB_PATH").read_text().splitlines()[-1]) == program.parent


def test_a_program_on_path_is_used(tmp_path):
    run_step(tmp_path, install_script("gitlab"), PATH=PATH_WITH_PROGRAM)
    look = action_scripts("setup")[0]
    run_step(tmp_path, look, PATH=PATH_WITH_PROGRAM)
    assert not list(tmp_path.iterdir())
    run_step(tmp_path, look)
    assert (tmp_path / "GITHUB_OUTPUT").read_text() == "missing=true\n"


def test_gitlab_publishes_without_a_job_but_never_without_the_history(tmp_path):
    script = gitlab_script(".buildtrend-pages", "script")
    timings = {"schema": 1, "ts": 1, "machine": "dane", "exit_code": 0, "total_seconds": 5}
    with GitLab() as gitlab:
        pipeline = gitlab.project.pipeline(status="running")
        gcc, clang = (
            pipeline.job(job, artifacts={"timings.json": {**timings, "job": job, "sections": []}})
            for job in MACHINES
        )
        variables = pipeline.job("pages", status="running").environment()
        variables.update(PATH=PATH_WITH_PROGRAM, BUILDTREND_SITE="public/timings")
        variables["BUILDTREND_RETRY_DELAY"] = "0.001"
        gitlab.fail(f"/jobs/{clang.id}/", 500)
        assert "publishing the others" in run_step(tmp_path, script, **variables)
        published = records(tmp_path / "public" / "timings" / "history.jsonl")
        assert [record["job"] for record in published] == [gcc.name]

        shutil.rmtree(tmp_path / "public")
        gitlab.fail("history.jsonl", 401)
        run_step(tmp_path, script, status=1, **variables)
        assert not list(tmp_path.iterdir())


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
    kept_as = action_steps("publish")[1]["with"]
    timings = {"schema": 1, "machine": "linux", "job": "gcc", "exit_code": 0, "sections": []}
    history = tmp_path / kept_as["path"]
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


@needs("gitlab-ci-local")
def test_our_own_pipeline_is_valid(tmp_path):
    with LocalGitLab(tmp_path / "project", {}) as gitlab:
        shutil.copy(ROOT / ".gitlab-ci.yml", gitlab.folder)
        shutil.copytree(INCLUDE.parent, gitlab.folder / "templates" / "gitlab")
        gitlab.git("add", ".")
        gitlab.git("commit", "-m", "Start")
        jobs = re.findall(r"(?m)^(\w+);", gitlab.run_locally("--list-csv"))
        assert jobs == ["name", "test", "package", "pages"]


@needs("shellcheck")
def test_the_scripts_pass_shellcheck(tmp_path):
    for name in ("setup", "upload", "publish", "check"):
        for script in action_scripts(name):
            run(tmp_path, "shellcheck", "--shell=bash", "-", stdin=f"set -e\n{script}")
    for job in yaml.safe_load(INCLUDE.read_text()):
        for key in ("before_script", "script", "after_script"):
            # The variables that hold flags are split on purpose.
            script = gitlab_script(job, key)
            run(tmp_path, "shellcheck", "--shell=sh", "--exclude=SC2086", "-", stdin=script)
