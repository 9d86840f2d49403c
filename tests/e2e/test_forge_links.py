"""The form of links to GitLab and GitHub, from the variables of their jobs to every output."""

import itertools
import json

import pytest
from recording import SOURCE, Job
from timings_data import record, write_lines

LAB, HUB = "https://lab.example/github-mirrors/sub/app", "https://hub.example/team/app"
FORK = "https://lab.example/someone/app"
FORGES = {
    "gitlab": (
        {
            "GITLAB_CI": "true",
            "CI_PROJECT_URL": LAB,
            "CI_JOB_URL": f"{LAB}/-/jobs/5",
            "CI_PIPELINE_ID": "77",
        },
        (f"{LAB}/-", f"{LAB}/-/jobs/5", f"{LAB}/-/pipelines/77"),
    ),
    "github": (
        {
            "GITHUB_ACTIONS": "true",
            "GITHUB_SERVER_URL": "https://hub.example",
            "GITHUB_REPOSITORY": "team/app",
            "GITHUB_RUN_ID": "77",
        },
        (HUB, f"{HUB}/actions/runs/77", f"{HUB}/actions/runs/77"),
    ),
}


def sha(number):
    return f"{number:040x}"


@pytest.mark.sqlite_only
@pytest.mark.parametrize("forge", FORGES)
def test_commits_ranges_logs_and_pipelines(bt, tmp_path_factory, forge):
    variables, (base, log, pipeline) = FORGES[forge]
    job = Job(tmp_path_factory.mktemp("job"), "bash")
    job.run(SOURCE, **variables)
    recorded = {name: job.record[name] for name in ("url", "repository_url", "pipeline_id")}
    # The second regression is at a commit whose parent was not built.
    records = [
        record(n, 100 + 50 * (n > 8) + 100 * (n > 16), parent_sha=sha(n - 1))
        | (recorded if n in (9, 18) else {"url": f"{log}0{n}"})
        for n in range(1, 26)
        if n != 17
    ]
    records.append(record(26, 250, branch="fix", repository_url=FORK, url=f"{FORK}/-/jobs/1"))
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))

    links = [f"{base}/compare/{sha(16)}...{sha(18)}", f"{base}/commit/{sha(9)}"]
    assert [(row["url"], row["log_url"]) for row in bt.view("changes")] == [
        (link, log) for link in links
    ]
    assert {row["pipeline_id"]: row["url"] for row in bt.view("pipelines")}["77"] == pipeline
    bt.run("pages", db=bt.db, out="site")
    index, feed = ((bt.folder / "site" / name).read_text() for name in ("index.html", "feed.xml"))
    assert f'"{base}/commit/{sha(25)}"' in index
    for text in index, feed:
        assert all(link in text for link in links)
        assert FORK not in text


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("branch", "commits", "expected"),
    [("fix", (3, 4), LAB), ("main", (3, 3), LAB), ("main", (3, 4), FORK)],
    ids=["a fork's branch", "a fork's default branch", "a move"],
)
def test_the_projects_repository_in_any_order(bt, branch, commits, expected):
    ours = [record(n, branch="main", repository_url=LAB) for n in (1, 2)]
    theirs = [
        record(n, job=f"job {i}", branch=branch, repository_url=FORK) for i, n in enumerate(commits)
    ]
    for i, parts in enumerate(itertools.permutations([ours, theirs])):
        for records in parts:
            bt.run("import", write_lines(bt.folder / "in.jsonl", *records), project=f"p{i}")
    projects = json.loads(bt.run("project", "list", format="json").stdout)
    assert [project["repository_url"] for project in projects] == [expected] * 2
