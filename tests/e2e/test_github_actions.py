"""The actions and the workflow for GitHub, linted and run step by step."""

import hashlib
import html
import json
import re
import shutil
import tarfile
import textwrap

import pytest
import yaml
from github_runner import WorkflowRun
from harness import BINARY, ROOT, Buildtrend
from manual import blocks
from mock_github import MockGitHub
from test_causes import CULPRIT, CXX_PROJECT, HEAVY
from test_packs import pack_table, packs_in
from test_templates import PATH, PATH_WITH_PROGRAM, SHELL_FILE, needs, records, run, run_step

pytestmark = pytest.mark.once

ACTIONS = ROOT / "templates" / "github"


def action_steps(name):
    return yaml.safe_load((ACTIONS / name / "action.yml").read_text())["runs"]["steps"]


def action_scripts(name):
    return [step["run"] for step in action_steps(name) if "run" in step]


class Checkout:
    """A user's clone of a repository that GitHub has, and a home with the program unpacked."""

    def __init__(self, home, github, files):
        self.home, self.github, self.folder = home, github, home / "project"
        programs = home / "opt/buildtrend/bin"
        for folder in "bin", "lib/buildtrend", "share/buildtrend", "share/doc/buildtrend":
            (programs.parent / folder).mkdir(parents=True)
        for name in "buildtrend", "buildtrend-launch":
            shutil.copy(BINARY.with_name(name), programs)
        self.path = f"{programs}:{PATH}"
        run(home, "git", "init", "--bare", "--initial-branch=main", "origin")
        run(home, "git", "clone", "origin", "project")
        self.sh("git config user.name A; git config user.email a@example.org")
        self.commit(files)

    def sh(self, script):
        """What it printed on standard output."""
        run(self.folder, "bash", "-ec", f"exec >~/out\n{script}", HOME=self.home, PATH=self.path)
        return (self.home / "out").read_text()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.sh("git add -A; git commit -m Edit; git push origin HEAD:main")

    def run_workflow(self, passes=True, **event):
        sha = self.sh("git rev-parse HEAD").strip()
        done = WorkflowRun(self.github, self.folder, sha, PATH, **event)
        assert done.passed == passes, done.log
        return done


@pytest.fixture
def github():
    with MockGitHub() as mock:
        yield mock


def printed_workflow(text):
    return textwrap.dedent(re.search(r"(?m)^  .*\n(  .*\n|\n)*", text)[0])


def test_the_guide_ends_with_the_header_on_the_page_and_in_the_comment(tmp_path, github):
    checkout = Checkout(tmp_path, github, CXX_PROJECT)
    init, push = (it.text for it in blocks(ROOT / "docs/github.md") if it.language == "sh")
    printed = checkout.sh(init)
    github.enable_pages()
    checkout.write({".github/workflows/ci.yml": printed_workflow(printed)})
    checkout.sh(push)
    assert "warning" not in checkout.run_workflow().log

    checkout.commit(HEAVY)
    request = checkout.run_workflow(event="pull_request")
    (comment,) = github.comments
    assert CULPRIT in comment["body"]
    assert comment["body"].endswith((request.jobs["check"].folder / "summary").read_text())

    checkout.sh("git commit --amend -m Merged")
    assert "warning" not in checkout.run_workflow().log
    page = re.sub("</?code>", "`", github.site.files["/widgets/index.html"].decode())
    assert CULPRIT in html.unescape(page)


@needs("curl", "clang")
def test_a_matrix_with_a_hosted_tarball_from_a_fork_s_request_on(tmp_path, github):
    project = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nadd_library(p p.c)"
    checkout = Checkout(tmp_path, github, {"CMakeLists.txt": project, "p.c": "int p;"})
    with tarfile.open(tmp_path / "release", "w") as archive:
        archive.add(tmp_path / "opt/buildtrend", "buildtrend-1.0")
    github.storage.files["/release"] = tarball = (tmp_path / "release").read_bytes()
    workflow = (ACTIONS / "workflow.yml").read_text()
    for old, new in (
        (r"# (env:|  BUILDTREND)", r"\1"),
        (r"https://example.*", f"{github.storage.url}/release"),
        ("CHECKSUM", hashlib.sha256(tarball).hexdigest()),
        (r".*: build-\$.*\n", ""),  # so that the legs share GITHUB_JOB
    ):
        workflow = re.sub(old, new, workflow)
    checkout.sh("buildtrend init github")
    checkout.commit({".github/workflows/ci.yml": workflow})
    github.enable_pages()
    request = checkout.run_workflow(event="pull_request", fork=True)
    assert "build (clang)" in (request.jobs["check"].folder / "summary").read_text()

    checkout.run_workflow()
    for name in "history.jsonl", "history.detail":
        (tmp_path / name).write_bytes(github.site.files[f"/widgets/{name}"])
    jobs = sorted((it["job"], it.get("source")) for it in records(tmp_path / "history.jsonl"))
    assert jobs == [("build (clang)", None), ("build (gcc)", None)]
    assert packs_in(tmp_path / "history.detail") == 2


def test_the_example_and_init_give_the_same_last_jobs():
    example = yaml.safe_load((ACTIONS / "workflow.yml").read_text())["jobs"]
    printed = yaml.safe_load(printed_workflow((ACTIONS / "init.txt").read_text()))["jobs"]
    assert {**example, "build": None} == {**printed, "build": None}


def test_only_the_expected_tarball_is_used_and_only_if_it_runs(tmp_path, github):
    look, install = action_scripts("setup")
    run_step(tmp_path, look, PATH=PATH_WITH_PROGRAM)
    assert not list(tmp_path.iterdir())
    assert "BUILDTREND_URL: is needed" in run_step(tmp_path, install, status=1)

    with tarfile.open(tmp_path / "release", "w") as archive:
        archive.add(shutil.which("false"), "buildtrend-1.0/bin/buildtrend")
    github.storage.files["/release"] = tarball = (tmp_path / "release").read_bytes()
    for checksum, cause in ("0" * 64, "match"), (hashlib.sha256(tarball).hexdigest(), "run"):
        named = {"BUILDTREND_URL": f"{github.storage.url}/release", "BUILDTREND_SHA256": checksum}
        assert f"does not {cause}" in run_step(tmp_path, install, status=1, **named)
        assert not list(tmp_path.rglob("bin")) and not (tmp_path / "GITHUB_PATH").exists()


def test_a_build_that_cannot_be_packed_keeps_its_timings(tmp_path):
    (stage,) = action_scripts("upload")
    env = {"GITHUB_JOB": "build", "BUILDTREND_BUILD_DIR": "typo", "PATH": PATH_WITH_PROGRAM}
    run_step(tmp_path, f". '{SHELL_FILE}'; run_section b Build open '' true", **env)
    assert "could not be packed" in run_step(tmp_path, stage, **env)
    staged = tmp_path / "RUNNER_TEMP" / "buildtrend-upload"
    assert [path.name for path in staged.iterdir()] == ["timings.json"]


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


def test_a_private_site_s_history_is_restored_as_the_guide_says(tmp_path, github):
    collect, draw = action_scripts("publish")
    (inputs,) = (it for it in blocks(ROOT / "docs/github.md") if "--start-empty" in it.text)
    inputs = yaml.safe_load(inputs.text)
    (tmp_path / "ci").mkdir()
    words = [
        "pages",
        "--history=ci/history.jsonl",
        "--out=old",
        pack_table(Buildtrend(tmp_path), 0),
    ]
    run(tmp_path, BINARY, *words)
    github.publish((tmp_path / "ci/history.jsonl").read_bytes(), public=False)
    latest = github.run()
    latest.job("lint")
    env = {**latest.environment(), "PATH": PATH_WITH_PROGRAM, "SITE_URL": github.pages["html_url"]}
    assert "restore the history" in run_step(tmp_path, collect, status=1, **env)

    run_step(tmp_path, collect, MORE_FLAGS=inputs["collect-flags"], **env)
    run_step(tmp_path, draw, MORE_FLAGS=inputs["pages-flags"], OUT="my site", **env)
    for folder in tmp_path, tmp_path / "my site":
        assert sorted(it["job"] for it in records(folder / "history.jsonl")) == ["gcc", "lint"]
        assert packs_in(folder / "history.detail") == 1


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
