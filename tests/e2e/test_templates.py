"""GitLab's template, run by gitlab-ci-local and script by script."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile

import pytest
import yaml
from harness import BINARY, ROOT, clean_environment
from mock_gitlab import JOB_TOKEN, GitLab
from mock_http import FileServer

pytestmark = pytest.mark.once

INCLUDE = ROOT / "templates" / "gitlab" / "buildtrend.yml"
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

    def run_pipeline(self, recording="record", broken="none"):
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
        output = self.run_locally("--no-shell-isolation", BROKEN=broken, TOP=str(pipeline.id))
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
def test_child_pipelines_build_one_history(tmp_path, release):
    with LocalGitLab(tmp_path / "project", release.variables) as gitlab:
        red = gitlab.run_pipeline(broken="clang")
        gitlab.job_token = "17"
        handed_over = gitlab.run_pipeline(recording="hand-over")
        assert len(release.requests) == 1, "the second pipeline still has the tarball"

        kept = gitlab.artifacts / "pages"
        history = records(kept / "history.jsonl")
        assert sorted(
            (r["sha"], r["machine"], r["job"], r["exit_code"]) for r in history
        ) == sorted(
            (sha, machine, job, int((sha, job) == (red, "clang")))
            for sha in (red, handed_over)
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


def run_step(folder, script, **details):
    """Runs a script as both forges do, and gives it the files of GitHub's runner."""
    files = {name: str(folder / name) for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "RUNNER_TEMP")}
    return run(folder, "bash", "-eo", "pipefail", "-c", script, **files, **details)


@needs("curl")
def test_only_the_expected_tarball_is_unpacked(tmp_path, release):
    script = gitlab_script(".buildtrend-install", "before_script")
    assert "BUILDTREND_URL: is needed" in run_step(tmp_path, script)
    wrong = {**release.variables, "BUILDTREND_SHA256": "0" * 64}
    assert "does not match" in run_step(tmp_path, script, **wrong)
    assert not list(tmp_path.rglob("bin"))

    next(tmp_path.rglob("buildtrend.tar")).write_text("a damaged cache")
    for _ in range(2):
        run_step(tmp_path, script, **release.variables)
        assert len(release.requests) == 2
    (program,) = tmp_path.rglob("bin/buildtrend")
    assert "buildtrend" in run(tmp_path, program, "--version")


@pytest.mark.parametrize("shell", ["bash", pytest.param("busybox", marks=needs("busybox"))])
def test_a_job_goes_on_without_a_program_that_does_not_run(tmp_path, shell):
    for folder in "ci", "top/bin", "tools":
        (tmp_path / folder).mkdir(parents=True)
    if shell == "busybox":
        for tool in "sh", "tar":
            (tmp_path / "tools" / tool).symlink_to(shutil.which("busybox"))
    script = gitlab_script(".buildtrend-install", "before_script")
    script += "command -v buildtrend || find . -name buildtrend"
    command = ["sh" if shell == "busybox" else shell, "-ec", script]
    for status, last_line in (126, "on this runner"), (0, ".buildtrend/bin/buildtrend"):
        (program := tmp_path / "top/bin/buildtrend").write_text(f"#!/bin/sh\nexit {status}\n")
        program.chmod(0o755)
        run(tmp_path, "tar", "-czf", "ci/buildtrend.tar.gz", "top")
        shutil.rmtree(tmp_path / ".buildtrend", ignore_errors=True)
        program.unlink()
        printed = run(tmp_path, *command, PATH=f"{tmp_path}/tools:{PATH}")
        assert printed.strip().endswith(last_line)


def test_a_program_on_path_is_used(tmp_path):
    run_step(
        tmp_path, gitlab_script(".buildtrend-install", "before_script"), PATH=PATH_WITH_PROGRAM
    )
    assert not list(tmp_path.iterdir())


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
    for job in yaml.safe_load(INCLUDE.read_text()):
        for key in ("before_script", "script", "after_script"):
            # The variables that hold flags are split on purpose.
            script = gitlab_script(job, key)
            run(tmp_path, "shellcheck", "--shell=sh", "--exclude=SC2086", "-", stdin=script)
