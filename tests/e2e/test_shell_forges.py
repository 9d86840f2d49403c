"""What a record takes from git and the forges, and the markers that it prints for them."""

import json
import re
import socket

import pytest
from recording import SHELLS, SOURCE, Job

pytestmark = pytest.mark.once

NESTED = (
    SOURCE + "section_start 'a b' 'Out\ner' collapsed\nrun_section i Inner '' '' :\nsection_end"
)
GITHUB = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://hub.example",
    "GITHUB_REPOSITORY": "o/r",
    "GITHUB_RUN_ID": "77",
    "GITHUB_JOB": "linux",
    "GITHUB_SHA": "b" * 40,
}


@pytest.fixture(params=SHELLS)
def job(request, tmp_path):
    return Job(tmp_path, request.param)


def assert_fields(job, /, **expected):
    assert {name: job.record.get(name) for name in expected} == expected


def test_gitlab(job):
    out, _ = job.run(
        NESTED,
        GITLAB_CI="true",
        CI_COMMIT_SHA="a" * 40,
        CI_COMMIT_TITLE="Fix it",
        CI_COMMIT_BRANCH="topic",
        CI_DEFAULT_BRANCH="develop",
        CI_MACHINE="dane",
        CI_JOB_NAME="gcc: [13]",
        CI_JOB_ID="5",
        CI_JOB_URL="https://lab.example/p/-/jobs/5",
        CI_PROJECT_URL="https://lab.example/p",
        CI_PIPELINE_ID="4711",
        SPEC='+x flags="-g"',
    )
    assert re.sub(r":\d{10}:", ":T:", out).split("\n") == [
        "\x1b[0Ksection_start:T:a_b_1[collapsed=true]\r\x1b[0KOut er",
        "\x1b[0Ksection_start:T:i_2[collapsed=false]\r\x1b[0KInner",
        "\x1b[0Ksection_end:T:i_2\r\x1b[0K",
        "\x1b[0Ksection_end:T:a_b_1\r\x1b[0K",
        "",
    ]
    assert_fields(job, sha="a" * 40, short_sha="a" * 8, subject="Fix it", parent_sha=None)
    assert_fields(job, machine="dane", job="gcc: [13]", spec='+x flags="-g"', pipeline_id="4711")
    assert_fields(job, branch="topic", default_branch="develop", job_id="5")
    assert_fields(job, url="https://lab.example/p/-/jobs/5", repository_url="https://lab.example/p")


def test_github(job):
    event = {"head": {"default_branch": "forked"}, "repository": {"default_branch": "trunk"}}
    (job.folder / "event").write_text(json.dumps(event, indent=2))
    runner = {"RUNNER_ENVIRONMENT": "github-hosted", "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
    out, _ = job.run(NESTED, GITHUB_EVENT_PATH="event", **GITHUB, **runner)
    assert out == "::group::Out er\n> Inner\n::endgroup::\n"
    assert_fields(job, sha="b" * 40, job="linux", pipeline_id="77", default_branch="trunk")
    assert_fields(job, machine="github-Linux-X64", url="https://hub.example/o/r/actions/runs/77")


def test_our_variables_win(job):
    ours = {"sha": "c" * 40, "machine": "m", "job": "j", "spec": "s", "branch": "b"}
    variables = {f"BUILDTREND_{name.upper()}": value for name, value in ours.items()}
    job.run(SOURCE, CI_MACHINE="x", SPEC="x", GITHUB_REF="refs/heads/x", **GITHUB, **variables)
    assert_fields(job, **ours)


@pytest.mark.parametrize(
    ("variables", "branch"),
    [
        ("CI_MERGE_REQUEST_IID=3 CI_COMMIT_REF_NAME=topic", "topic"),
        (
            "CI_MERGE_REQUEST_IID=3 CI_MERGE_REQUEST_EVENT_TYPE=merge_train CI_DEFAULT_BRANCH=dev "
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=dev CI_COMMIT_REF_NAME=topic",
            "merge-requests/3/train",
        ),
        ("CI_MERGE_REQUEST_IID=3 CI_COMMIT_REF_NAME=dev CI_DEFAULT_BRANCH=dev", "merge-requests/3"),
        ("CI_COMMIT_TAG=main CI_COMMIT_REF_NAME=main", "tags/main"),
        ("GITHUB_REF=refs/heads/a/b", "a/b"),
        ("GITHUB_REF=refs/tags/v1", "tags/v1"),
        ("GITHUB_REF=refs/pull/4/merge GITHUB_HEAD_REF=topic GITHUB_BASE_REF=dev", "topic"),
        ("GITHUB_REF=refs/pull/4/merge GITHUB_HEAD_REF=dev GITHUB_BASE_REF=dev", "pull/4"),
    ],
)
def test_requests_and_tags_never_pass_for_the_default_branch(job, variables, branch):
    job.run(SOURCE, **dict(pair.split("=") for pair in variables.split()))
    assert_fields(job, branch=branch)


def test_git_describes_a_shallow_clone(job):
    out, _ = job.run(
        "set -e\ngit init -q -b trunk origin\n"
        "commit() { git -C origin -c user.name=n -c user.email=n@example.org commit -q "
        '--allow-empty -m "$1" -m Body; }\n'
        "commit First\ncommit 'Say \"é\"'\ngit -C origin rev-list HEAD\n"
        f'git clone -q --depth 1 "file://$PWD/origin" clone\ncd clone\n{SOURCE}',
        GIT_COMMITTER_DATE="1700000000 +0200",
        BUILDTREND_TIMINGS=str(job.file),
    )
    sha, parent = out.split()
    assert_fields(job, sha=sha, parent_sha=parent, commit_ts=1700000000, subject='Say "é"')
    assert_fields(job, branch="trunk", default_branch="trunk", repository_url=None, url=None)
    assert_fields(job, machine=re.sub(r"\d", "", socket.gethostname()), job="", pipeline_id="")


@pytest.mark.parametrize(
    "remote",
    [
        "https://user:se@cret@lab.example/g/p.git",
        "https://lab.example/g/p/?token=secret",
        "git@lab.example:g/p.git",
        "ssh://git@lab.example:2222/g/p.git",
    ],
)
def test_the_repositorys_page_has_no_credentials(job, remote):
    job.run(f"git init -q\ngit remote add origin '{remote}'\n{SOURCE}")
    assert_fields(job, repository_url="https://lab.example/g/p", sha="")
