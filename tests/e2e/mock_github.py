"""GitHub's Actions API for one repository, with its storage and site on other origins."""

import io
import itertools
import json
import re
import time
import zipfile
from urllib.parse import unquote, urlencode

from mock_http import FileServer, MockServer, Reply, as_bytes, json_reply

TOKEN = "ghs_mock-token"
REPOSITORY = "acme/widgets"
REPOSITORY_ID, FORK_ID, WORKFLOW_ID = 7001, 7002, 31
PAGE = f"https://github.example/{REPOSITORY}"
EPOCH = 1767225600


def iso(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class Unseekable(io.BytesIO):
    """Makes zipfile stream, which leaves zero sizes in local headers as upload-artifact does."""

    def seek(self, *_):
        raise OSError


def zipped(files):
    stream = Unseekable()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, as_bytes(content))
    return stream.getvalue()


def refusal(status, message):
    return json_reply({"message": message, "status": str(status)}, status)


class Run:
    """A workflow run, an hour after the one before. `listed` is what the API says of it."""

    def __init__(self, github, branch, event, fork, workflow):
        number = len(github.runs) + 1
        self.github = github
        self.id = 20_000_000_000 + number
        self.sha = f"{number:02x}" * 20
        self.start = EPOCH + number * 3600
        self.jobs = []
        self.listed = {
            "id": self.id,
            "workflow_id": workflow,
            "run_attempt": 1,
            "run_started_at": iso(self.start),
            "head_sha": self.sha,
            "head_branch": branch,
            "event": event,
            "status": "completed",
            "html_url": f"{PAGE}/actions/runs/{self.id}",
            "head_commit": {"message": f"Change {number}\n\nWhy", "timestamp": iso(self.start - 9)},
            "repository": {"id": REPOSITORY_ID},
            "head_repository": {"id": FORK_ID if fork else REPOSITORY_ID},
        }

    def attempt_start(self):
        return self.start + (self.listed["run_attempt"] - 1) * 600

    def job(self, name, steps=(("Build", 60),), delay=5, **fields):
        """`steps` are (name, seconds) or (name, seconds, conclusion); it waits `delay` seconds."""
        job_id = next(self.github.ids)
        created = self.attempt_start()
        now = created + delay
        listed = []
        for title, seconds, *conclusion in steps:
            listed.append(
                {
                    "name": title,
                    "number": len(listed) + 1,
                    "status": "completed",
                    "conclusion": conclusion[0] if conclusion else "success",
                    "started_at": iso(now),
                    "completed_at": iso(now + seconds),
                }
            )
            now += seconds
        job = {
            "id": job_id,
            "run_attempt": self.listed["run_attempt"],
            "name": name,
            "html_url": f"{self.listed['html_url']}/job/{job_id}",
            "status": "completed",
            "conclusion": "success",
            "created_at": iso(created),
            "started_at": iso(created + delay),
            "completed_at": iso(now),
            "labels": ["ubuntu-latest"],
            "runner_name": f"GitHub Actions {job_id}",
            "steps": listed,
            **fields,
        }
        self.jobs.append(job)
        return job

    def rerun(self, keeping=()):
        """Starts another attempt, in which the jobs that are kept appear again under new ids."""
        attempt = self.listed["run_attempt"] = self.listed["run_attempt"] + 1
        self.listed["run_started_at"] = iso(self.attempt_start())
        for job in keeping:
            again = {"id": next(self.github.ids), "created_at": iso(self.start + 600)}
            self.jobs.append({**job, **again, "run_attempt": attempt})

    def artifact(self, name, content, **fields):
        """`content` is a dict of files to zip, or the bytes to serve."""
        body = zipped(content) if isinstance(content, dict) else content
        artifact = {
            "id": next(self.github.ids),
            "name": name,
            "size_in_bytes": len(body),
            "expired": False,
            "created_at": iso(self.attempt_start() + 64),
            "workflow_run": {
                "id": self.id,
                "repository_id": REPOSITORY_ID,
                "head_repository_id": self.listed["head_repository"]["id"],
                "head_branch": self.listed["head_branch"],
                "head_sha": self.sha,
            },
            **fields,
        }
        self.github.artifacts.append(artifact)
        self.github.bodies[artifact["id"]] = body
        return artifact

    def environment(self):
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": f"{self.github.url}/api/v3",
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(self.id),
            "GITHUB_SHA": self.sha,
            "GITHUB_REF": f"refs/heads/{self.listed['head_branch']}",
            "GITHUB_TOKEN": TOKEN,
            "BUILDTREND_RETRY_DELAY": "0.001",
        }


class MockGitHub(MockServer):
    def __init__(self, latency=0.0):
        self.runs, self.artifacts, self.bodies = [], [], {}
        self.ids = itertools.count(60_000_000_000)
        self.default_branch = "main"
        self.renamed = {}  # branches' old names to their new ones
        self.page_size = 100
        self.comments, self.read_only = [], False  # of pull request 7; a fork's token is read-only
        self.pages = None  # what the API says of the site, if there is one
        self.deployments = []  # of the site, oldest first: the states that each has been in
        self.version_3 = False  # of upload-artifact: an attempt's artifacts are listed once it ends
        self.requests_left = 1000
        self.permissions = None  # of the token, as in a workflow; None has all
        self.storage, self.site = FileServer(latency), FileServer()
        super().__init__(latency)
        self.link_origin = self.url

    def close(self):
        self.storage.close()
        self.site.close()
        super().close()

    def run(self, branch=None, event="push", fork=False, workflow=WORKFLOW_ID):
        self.runs.append(Run(self, branch or self.default_branch, event, fork, workflow))
        return self.runs[-1]

    def enable_pages(self, public=True):
        self.pages = {"html_url": f"{self.site.url}/widgets/", "public": public, "status": None}
        if not public:
            self.site.files["/login"] = "<html>Sign in</html>"
            self.site.fail("/widgets/", 302, headers={"Location": "/login"})

    def deploy(self, files):
        """Replaces the whole site."""
        kept = {path: it for path, it in self.site.files.items() if path == "/login"}
        self.site.files = {**kept, **{f"/widgets/{path}": it for path, it in files.items()}}
        if "index.html" in files:
            self.site.files["/widgets/"] = files["index.html"]
        self.deployments.append(["queued", "in_progress", "success"])

    def publish(self, history, public=True):
        self.enable_pages(public)
        self.deploy({"history.jsonl": history})

    def listed_artifacts(self):
        under_way = {r.id: r.listed for r in self.runs if r.listed["status"] != "completed"}
        return [
            artifact
            for artifact in self.artifacts
            if not (self.version_3 and (run := under_way.get(artifact["workflow_run"]["id"])))
            or artifact["created_at"] < run["run_started_at"]
        ]

    def permits(self, method, path):
        scopes = {"actions": "actions", "pages": "pages", "deployments": "deployments"}
        scope = {**scopes, "issues": "pull-requests"}.get([*path.split("/"), ""][1])
        enough = ("read", "write") if method == "GET" else ("write",)
        return self.permissions is None or not scope or self.permissions.get(scope) in enough

    def exhaust_rate_limit(self, pattern, times):
        headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time())}
        self.fail(pattern, 403, times, headers, {"message": "API rate limit exceeded"})

    def paged(self, request, path, member, items):
        size = min(int(request.query.get("per_page", 30)), self.page_size)
        page = int(request.query.get("page", 1))

        def link(number, relation):
            query = urlencode({**request.query, "page": number})
            url = f"{self.link_origin}/api/v3/repositories/{REPOSITORY_ID}{path}?{query}"
            return f'<{url}>; rel="{relation}"'

        links = [link(page - 1, "prev")] if page > 1 else []
        if page * size < len(items):
            links += [link(page + 1, "next"), link(-(-len(items) // size), "last")]
        shown = items[(page - 1) * size : page * size]
        body = {"total_count": len(items), member: shown} if member else shown
        return json_reply(body, headers={"Link": ", ".join(links)} if links else {})

    def answer(self, request):
        if "User-Agent" not in request.headers:
            return refusal(403, "Please make sure your request has a User-Agent header")
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return refusal(401, "Bad credentials")
        root = f"/api/v3/(?:repos/{REPOSITORY}|repositories/{REPOSITORY_ID})(.*)"
        found = re.fullmatch(root, request.path)
        if self.requests_left == 0:
            reply = refusal(403, "API rate limit exceeded")
        elif found and not self.permits(request.method, found[1]):
            reply = refusal(403, "Resource not accessible by integration")
        else:
            reply = (found and self.route(request, found[1])) or refusal(404, "Not Found")
        self.requests_left = max(self.requests_left - 1, 0)
        reply.headers["X-RateLimit-Limit"] = 1000
        reply.headers["X-RateLimit-Remaining"] = self.requests_left
        reply.headers["X-RateLimit-Reset"] = int(time.time()) + 3600
        return reply

    def route(self, request, path):
        match path.split("/")[1:]:
            case []:
                known = {"id": REPOSITORY_ID, "html_url": PAGE}
                return json_reply({**known, "default_branch": self.default_branch})
            case ["issues", *_] if request.method != "GET" and self.read_only:
                return refusal(403, "Resource not accessible by integration")
            case ["issues", "7", "comments"] if request.method == "GET":
                return self.paged(request, path, None, self.comments)
            case ["issues", "7", "comments"] if request.method == "POST":
                self.comments.append({"id": next(self.ids), **json.loads(request.body)})
                return json_reply(self.comments[-1], 201)
            case ["issues", "comments", wanted] if request.method == "PATCH":
                (comment,) = (c for c in self.comments if str(c["id"]) == wanted)
                comment.update(json.loads(request.body))
                return json_reply(comment)
            case ["pages"]:
                return self.pages and json_reply(self.pages)
            case ["deployments"] if request.query.get("environment") == "github-pages":
                ids = reversed(range(len(self.deployments)))
                return self.paged(request, path, None, [{"id": number} for number in ids])
            case ["deployments", number, "statuses"]:
                states = reversed(self.deployments[int(number)])
                return self.paged(request, path, None, [{"state": state} for state in states])
            case ["branches", name] if name in self.renamed:
                return Reply(301, b"", {"Location": self.renamed[name]})
            case ["branches", name]:
                return json_reply({"name": unquote(name)})
            case ["actions", "workflows", workflow, "runs"]:
                runs = [
                    run.listed
                    for run in reversed(self.runs)
                    if run.listed["workflow_id"] == int(workflow)
                    and request.query.get("branch") in (None, run.listed["head_branch"])
                ]
                return self.paged(request, path, "workflow_runs", runs)
            case ["actions", "runs", run_id, *rest]:
                run = next((run for run in self.runs if str(run.id) == run_id), None)
                return run and self.route_run(request, path, run, rest)
            case ["actions", "artifacts"]:
                named = [
                    a
                    for a in self.listed_artifacts()
                    if request.query.get("name") in (None, a["name"])
                ]
                return self.paged(request, path, "artifacts", named)
            case ["actions", "artifacts", wanted] if request.method == "DELETE":
                self.artifacts[:] = [a for a in self.artifacts if str(a["id"]) != wanted]
                return Reply(204)
            case ["actions", "artifacts", wanted, "zip"]:
                artifact = next((a for a in self.artifacts if str(a["id"]) == wanted), None)
                if artifact and artifact["expired"]:
                    return refusal(410, "Artifact has expired")
                return artifact and self.storage.redirect_to(self.bodies[artifact["id"]])
        return None

    def route_run(self, request, path, run, rest):
        if rest == ["jobs"]:
            latest = [job for job in run.jobs if job["run_attempt"] == run.listed["run_attempt"]]
            jobs = run.jobs if request.query.get("filter") == "all" else latest
            return self.paged(request, path, "jobs", jobs)
        if rest == ["artifacts"]:
            own = [a for a in self.listed_artifacts() if a["workflow_run"]["id"] == run.id]
            return self.paged(request, path, "artifacts", own)
        return None if rest else json_reply(run.listed)
