"""docs/gitlab.md as a new user follows it, and what its template keeps of the detail."""

import html
import json
import shlex
import shutil
import subprocess

import pytest
import yaml
from harness import BINARY, ROOT, clean_environment
from manual import blocks
from mock_gitlab import PRIVATE_TOKEN, GitLab
from server_harness import make_certificate
from test_causes import CULPRIT, CXX_PROJECT, HEAVY
from test_packs import pack_table, packs_in
from test_templates import INCLUDE, PATH, PATH_WITH_PROGRAM, needs, run
from timings_data import git, record

pytestmark = pytest.mark.once

COMMANDS, PIPELINE = (block.text for block in blocks(ROOT / "docs" / "gitlab.md")[:2])


def merged(base, more):
    both = {k: merged(base[k], v) for k, v in more.items() if k in base and isinstance(v, dict)}
    return {**base, **more, **both}


def extended(jobs, name):
    parents, job = jobs[name].get("extends", []), {}
    for parent in [parents] if isinstance(parents, str) else parents:
        job = merged(job, extended(jobs, parent))
    return merged(job, jobs[name])


def run_script(folder, lines, variables):
    """As runners before 19.1 do."""
    script = f"set -o errexit -o pipefail\n: | eval {shlex.quote(chr(10).join(lines))}\n"
    return subprocess.run(
        ["bash"],
        input=script,
        cwd=folder,
        env=clean_environment(**{"PATH": PATH, "HOME": str(folder), **variables}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )


def run_job(pipeline, name, definition, folder, status=0, **variables):
    """Runs it in `folder`, which is then removed. The mock gets its log, artifacts and site."""
    job = pipeline.job(name, status="running")
    variables = {**job.environment(), **definition.get("variables", {}), **variables}
    done = run_script(folder, definition.get("before_script", []) + definition["script"], variables)
    job.log = done.stdout + run_script(folder, definition.get("after_script", []), variables).stdout
    assert done.returncode == status, job.log
    job.status = "failed" if status else "success"
    kept = [folder / path for path in definition.get("artifacts", {}).get("paths", [])]
    files = (file for path in kept for file in (path, *path.rglob("*")) if file.is_file())
    job.artifacts = {str(file.relative_to(folder)): file.read_bytes() for file in files}
    if site := {k[6:]: v for k, v in job.artifacts.items() if k.startswith("public/")}:
        pipeline.project.gitlab.pages.files = site
    shutil.rmtree(folder)
    return job


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@needs("c++", "cmake", "make")
def test_the_guide_ends_with_the_header_on_the_page_and_in_the_comment(tmp_path):
    checkout, work = tmp_path / "checkout", tmp_path / "builds"
    run(tmp_path, "cmake", "--install", BINARY.parent, "--strip", "--prefix", "opt/buildtrend")
    (tmp_path / "opt/buildtrend/lib/buildtrend").mkdir(parents=True)  # for the tarball's libraries
    write(checkout, CXX_PROJECT)
    git(checkout, "init", "-q", "-b", "main")
    advice = run(checkout, "sh", "-ec", COMMANDS, HOME=str(tmp_path))
    assert PIPELINE.split() == advice[advice.index("include:") :].split()[: len(PIPELINE.split())]
    write(checkout, {".gitlab-ci.yml": PIPELINE})
    jobs = yaml.safe_load(PIPELINE.replace("!reference ", ""))
    jobs |= yaml.safe_load((checkout / jobs["include"][0]["local"]).read_text())
    name, key = jobs["build"]["script"][0]
    jobs["build"]["script"][:1] = jobs[name][key]
    assert not extended(jobs, "build").keys() & {"before_script", "cache"}, "the project's own stay"

    def commit(files):
        write(checkout, files)
        git(checkout, "add", ".")
        git(checkout, "commit", "-q", "--allow-empty", "-m", "Change")
        return run(checkout, "git", "rev-parse", "HEAD").strip()

    def run_pipeline(sha, last, status=0, ref="main", **variables):
        pipeline = gitlab.project.pipeline(status="running", sha=sha, ref=ref)
        for name, expected in ("build", 0), (last, status):
            git(tmp_path, "clone", "-q", str(checkout), str(work))
            job = run_job(pipeline, name, extended(jobs, name), work, expected, **variables)
        pipeline.status = "success"
        return job

    with GitLab(public=True) as gitlab:
        first = run_pipeline(commit({}), "pages")
        assert "warning" not in first.log
        request = {
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_COMMIT_BRANCH": "",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_PROJECT_ID": str(gitlab.project.id),
            "GITLAB_TOKEN": PRIVATE_TOKEN,
        }
        (warning_status,) = extended(jobs, "timings")["allow_failure"]["exit_codes"]
        run_pipeline(heavy := commit(HEAVY), "timings", warning_status, "topic", **request)
        (note,) = gitlab.project.notes
        assert CULPRIT in note.body

        run_pipeline(heavy, "pages")
        page = html.unescape(gitlab.pages.files["/index.html"].decode())
        assert CULPRIT in page.replace("<code>", "`").replace("</code>", "`")
        history = map(json.loads, gitlab.pages.files["/history.jsonl"].splitlines())
        assert [(r["machine"], r["queue_seconds"], "collected" in r) for r in history] == [
            ("linux", 2.5, True)
        ] * 2


def template_job(name, **fields):
    return {**extended(yaml.safe_load(INCLUDE.read_text()), name), **fields}


def in_new_folder(bt, pipeline, name, definition, status=0, **variables):
    (folder := bt.folder / "job").mkdir()
    variables = {"PATH": PATH_WITH_PROGRAM, "BUILDTREND_RETRY_DELAY": "0.001", **variables}
    return run_job(pipeline, name, definition, folder, status, **variables)


def test_the_detail_survives_each_loss_in_bounded_storage(bt):
    definition = template_job(".buildtrend-pages")
    assert definition["artifacts"]["expire_in"] == "1 day"
    with GitLab() as gitlab:
        project, published = gitlab.project, []
        gitlab.pages.private, project.allows_duplicates = True, False

        def push(status=0):
            """A day later: only the latest successful pipeline still has artifacts."""
            for job in published[:-1]:
                job.artifacts = {}
            pipeline = project.pipeline(status="running", sha=f"{len(published) + 1:04x}" * 10)
            timings = record(len(published), sha=pipeline.sha, job="gcc", machine="dane")
            pack = pack_table(bt, len(published), site="dane").read_bytes()
            build = pipeline.job(
                "gcc", artifacts={"timings.json": timings, "buildtrend.pack": pack}
            )
            gitlab.requests.clear()
            job = in_new_folder(bt, pipeline, "pages", definition, status)
            pipeline.status, build.artifacts = job.status, {}
            if status:
                return job
            published.append(job)
            (bt.folder / "kept").write_bytes(job.artifacts["history.detail"])
            assert packs_in(bt.folder / "kept") == len(published)
            stored = sum(len(content) for p in project.packages.values() for _, content in p.files)
            assert stored <= 2 * sum(
                len(job.artifacts[f"history.{e}"]) for e in ("jsonl", "detail")
            )
            assert len(gitlab.seen("^GET .*history.detail")) <= 2
            return job

        push()
        push().artifacts = {}
        push()
        project.packages.clear()
        push()
        gitlab.fail("history.detail", 503)
        assert "no copy of history.detail could be read" in push(status=1).log


def test_a_job_with_no_build_folder_or_a_bad_one_keeps_its_status(bt):
    script = [
        f". '{ROOT}/shell/buildtrend.sh'",
        "run_section b B open '' sh -c 'exit 7'",
    ]
    with GitLab() as gitlab:
        for more in {}, {"BUILDTREND_BUILD_DIR": "missing"}:
            definition = template_job(".buildtrend-record", script=script)
            job = in_new_folder(bt, gitlab.project.pipeline(), "gcc", definition, 7, **more)
            assert list(job.artifacts) == ["timings.json"]
            assert b'"exit_code": 7' in job.artifacts["timings.json"]
            assert ("was not packed" in job.log) == bool(more)


def test_a_job_packs_with_no_git_and_a_folder_that_it_cannot_search(bt):
    (tools := bt.folder / "tools").mkdir()
    for tool in "bash", "mkdir", "rm", "sed", "tr", "xargs":
        (tools / tool).symlink_to(shutil.which(tool))
    (tools / "find").write_text(f'#!/bin/sh\n{shutil.which("find")} "$@"\nexit 1\n')
    (tools / "find").chmod(0o755)
    record = {"buildtrend_launch": 1, "start_us": 10**15, "wall_us": 10**6, "kind": "link"}
    script = ["mkdir build", f"echo '{json.dumps(record)}' >build/buildtrend-targets.json"]
    definition = template_job(".buildtrend-record", script=script)
    with GitLab() as gitlab:
        path = f"{BINARY.parent}:{tools}"
        job = in_new_folder(bt, gitlab.project.pipeline(), "gcc", definition, PATH=path)
        assert list(job.artifacts) == ["buildtrend.pack"], job.log


@needs("curl")
def test_a_pack_is_handed_over_to_a_server_with_a_private_authority(bt):
    certificate = make_certificate(bt.folder, "gitlab")
    script = [f"cp '{pack_table(bt, 0)}' made"]
    definition = template_job(".buildtrend-hand-over", script=script)
    definition["after_script"] = ["mv made buildtrend.pack", definition["after_script"][-1]]
    with GitLab(job_token="17") as gitlab:
        gitlab.use_tls(*certificate.values())
        trust = {"CI_SERVER_TLS_CA_FILE": str(next(iter(certificate.values())))}
        pipeline = gitlab.project.pipeline(status="running")
        in_new_folder(bt, pipeline, "gcc", definition, **trust)
        pages = in_new_folder(bt, pipeline, "pages", template_job(".buildtrend-pages"), **trust)
        assert b"buildtrend-pack 1 " in pages.artifacts["history.detail"]
