"""A GitLab on loopback, as far as buildtrend calls it.

with GitLab(job_token="17") as gitlab:
    pipeline = gitlab.project.pipeline()
    pipeline.child("dane").job("gcc", artifacts={"timings.json": {...}}, log="...")
    pages = pipeline.job("pages", status="running")
    bt.run("collect", "gitlab", history="history.jsonl", env=pages.environment())

Statuses and artifacts are plain attributes, and `fields` overrides what the API says of a thing.
"""

import hashlib
import itertools
import json
import re
import ssl
import time
from datetime import datetime, timezone
from urllib.parse import unquote

from mock_http import FileServer, MockServer, Reply, as_bytes, json_reply

JOB_TOKEN = "job-token-secret"
PRIVATE_TOKEN = "private-token-secret"
EPOCH = 1767225600

# The kinds of route that take a job token, by the server's version. On others it is ignored.
JOB_TOKEN_ROUTES = {
    "17": {"artifacts", "packages"},
    "18": {"artifacts", "packages", "jobs", "all jobs"},
    "19": {"artifacts", "packages", "jobs", "all jobs", "bridges", "pipelines"},
}
NEVER_RAN = ("created", "pending", "manual", "skipped")


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def refusal(status, message):
    return json_reply({"message": f"{status} {message}"}, status)


class Job:
    """With `bridge` it is a trigger job. A later job of the same name is its retry."""

    def __init__(self, pipeline, name, status="success", artifacts=None, log="", id=None, **fields):
        self.pipeline, self.name, self.status, self.log = pipeline, name, status, log
        self.artifacts, self.fields = artifacts or {}, fields
        self.id = id or next(pipeline.project.gitlab.job_ids)
        self.bridge, self.downstream = False, None
        self.started = pipeline.time + 60 + len(pipeline.jobs)
        self.url = f"{pipeline.project.url}/-/jobs/{self.id}"

    def json(self):
        pipeline, ran = self.pipeline, self.status not in NEVER_RAN
        value = {
            "id": self.id,
            "name": self.name,
            "stage": "test",
            "status": self.status,
            "ref": pipeline.ref,
            "tag": False,
            "allow_failure": False,
            "created_at": iso(pipeline.time),
            "started_at": iso(self.started) if ran else None,
            "finished_at": iso(self.started + 100) if ran and self.status != "running" else None,
            "duration": 100.25 if ran else None,
            "queued_duration": 2.5 if ran else None,
            "web_url": self.url,
            "pipeline": pipeline.json(),
            "commit": {
                "id": pipeline.sha,
                "short_id": pipeline.sha[:8],
                "title": f"Change {pipeline.sha[:4]}",
                "message": getattr(pipeline, "message", "Change\n"),
                "parent_ids": [],
                "committed_date": iso(pipeline.time - 30).replace("Z", "+00:00"),
            },
        }
        if self.bridge:
            value["downstream_pipeline"] = self.downstream and self.downstream.json()
        else:
            value["tag_list"] = []
            value["runner"] = {"id": 7, "description": "runner-7", "name": None} if ran else None
            value["artifacts"] = [{"file_type": "trace", "filename": "job.log"}] if ran else []
        if self.artifacts:
            value["artifacts"].append({"file_type": "archive", "filename": "artifacts.zip"})
            value["artifacts_file"] = {"filename": "artifacts.zip", "size": 1000}
        return {**value, **self.fields}

    def environment(self):
        """The variables that this job would run with."""
        pipeline, project = self.pipeline, self.pipeline.project
        return {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": project.gitlab.api,
            "CI_PROJECT_ID": str(project.id),
            "CI_PROJECT_URL": project.url,
            "CI_PROJECT_VISIBILITY": "public" if project.public else "private",
            "CI_PAGES_URL": project.gitlab.pages.url,
            "CI_JOB_TOKEN": JOB_TOKEN,
            "CI_PIPELINE_ID": str(pipeline.id),
            "CI_PIPELINE_SOURCE": pipeline.source,
            "CI_JOB_ID": str(self.id),
            "CI_JOB_NAME": self.name,
            "CI_JOB_URL": self.url,
            "CI_COMMIT_SHA": pipeline.sha,
            "CI_COMMIT_REF_NAME": pipeline.ref,
            "CI_COMMIT_BRANCH": pipeline.ref,
            "CI_DEFAULT_BRANCH": "main",
        }


class Pipeline:
    def __init__(self, project, status="success", ref="main", sha=None, source="push", id=None):
        self.project, self.status, self.ref, self.source = project, status, ref, source
        self.id = id or next(project.gitlab.pipeline_ids)
        self.sha = sha or hashlib.sha1(str(self.id).encode()).hexdigest()
        self.time = EPOCH + 3600 * len(project.pipelines)
        self.jobs = []
        project.pipelines[self.id] = self

    def job(self, name, **details):
        self.jobs.append(Job(self, name, **details))
        return self.jobs[-1]

    def trigger(self, name, downstream=None, **details):
        bridge = self.job(name, **details)
        bridge.bridge, bridge.downstream = True, downstream
        return bridge

    def child(self, name, status="success", id=None):
        """A trigger job of this name, and the child pipeline, which is returned."""
        child = Pipeline(self.project, status, self.ref, self.sha, "parent_pipeline", id)
        child.time = self.time
        self.trigger(name, child)
        return child

    def last_tries(self):
        return list({job.name: job for job in self.jobs}.values())

    def find(self, name):
        """The job of this name here, else in a child."""
        jobs = self.last_tries()
        own = [job for job in jobs if job.name == name and not job.bridge]
        below = (job.downstream.find(name) for job in jobs if job.downstream)
        return next(filter(None, itertools.chain(own, below)), None)

    def json(self):
        return {
            "id": self.id,
            "project_id": self.project.id,
            "sha": self.sha,
            "ref": self.ref,
            "status": self.status,
            "source": self.source,
            "created_at": iso(self.time),
            "web_url": f"{self.project.url}/-/pipelines/{self.id}",
        }


class Note:
    def __init__(self, id, body, ours=False):
        self.id, self.body, self.ours = id, body, ours

    def json(self):
        return {"id": self.id, "body": self.body, "system": False}


class Package:
    """`files` has a (name, content) for each upload, so a repeated name adds a file."""

    def __init__(self, id, name, version):
        self.id, self.name, self.version = id, name, version
        self.files, self.created = [], time.time()

    def json(self):
        fields = {"id": self.id, "name": self.name, "version": self.version}
        return {**fields, "package_type": "generic", "created_at": iso(self.created)}


class PackageFile:
    def __init__(self, id, name):
        self.id, self.name = id, name

    def json(self):
        return {"id": self.id, "file_name": self.name}


class Site(FileServer):
    """With access control, as on GitLab.com, a site that does not exist asks for a login too."""

    def __init__(self, gitlab, latency):
        self.gitlab, self.private = gitlab, False
        super().__init__(latency)

    def answer(self, request):
        if self.private or not self.files:
            return Reply(302, b"", {"Location": f"{self.gitlab.url}/users/sign_in"})
        return super().answer(request)


class Project:
    def __init__(self, gitlab, id, path, public=False):
        self.gitlab, self.id, self.public = gitlab, id, public
        self.url = f"{gitlab.url}/{path}"
        self.pipelines = {}
        self.packages = {}  # by name and version
        self.notes = []  # of merge request 7
        self.registry = True
        self.allows_job_token = True
        self.allows_duplicates = True
        self.maintainer = True  # whether whoever starts pipelines may delete packages
        gitlab.projects[id] = self

    def pipeline(self, **details):
        return Pipeline(self, **details)

    def upload(self, path, content):
        """`path` is "name/version/file"."""
        name, version, file = path.split("/")
        new = Package(next(self.gitlab.package_ids), name, version)
        package = self.packages.setdefault((name, version), new)
        package.files.append((file, as_bytes(content)))
        return package

    def download(self, path):
        name, version, file = path.split("/")
        package = self.packages.get((name, version))
        return package and dict(package.files).get(file)

    def job(self, id):
        jobs = (job for pipeline in self.pipelines.values() for job in pipeline.jobs)
        return next((job for job in jobs if job.id == int(id)), None)


class GitLab(MockServer):
    """`job_token` is a key of JOB_TOKEN_ROUTES. With `redirects`, files come from `storage`."""

    def __init__(self, job_token="19", public=False, redirects=False, latency=0.0):
        super().__init__(latency)
        self.job_token, self.redirects = job_token, redirects
        self.bridges_route = "bridges"
        self.api = f"{self.url}/api/v4"
        self.storage, self.pages = FileServer(latency), Site(self, latency)
        self.package_ids = itertools.count(1)
        self.job_ids, self.pipeline_ids = itertools.count(2**33), itertools.count(1000)
        self.projects = {}
        self.project = Project(self, 1217, "group/demo", public)

    def use_tls(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self._listener.socket = context.wrap_socket(self._listener.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")
        self.api = f"{self.url}/api/v4"

    def close(self):
        self.storage.close()
        self.pages.close()
        super().close()

    def answer(self, request):
        if web := re.fullmatch(r"(/.+)/-/jobs/(\d+)/raw", request.path):
            project = next(p for p in self.projects.values() if p.url == self.url + web[1])
            if project.public:
                return self.get_log(project, request, web[2])
            return Reply(302, b"", {"Location": f"{self.url}/users/sign_in"})
        if request.path == "/users/sign_in":
            return Reply(
                200, b"<!DOCTYPE html><title>Sign in</title>", {"Content-Type": "text/html"}
            )
        for pattern, kind, handler in (
            (r"pipelines", "pipelines", self.get_pipelines),
            (r"jobs", "all jobs", self.get_all_jobs),
            (r"packages", "packages", self.get_packages),
            (r"packages/(\d+)(/package_files)?", "packages", self.package_by_id),
            (r"pipelines/(\d+)/jobs", "jobs", self.get_jobs),
            (rf"pipelines/(\d+)/{self.bridges_route}", "bridges", self.get_bridges),
            (r"merge_requests/7/notes", "notes", self.notes),
            (r"merge_requests/7/notes/(\d+)", "notes", self.put_note),
            (r"jobs/(\d+)/trace", "logs", self.get_log),
            (r"jobs/(\d+)/artifacts/(.+)", "artifacts", self.get_artifact),
            (r"jobs/artifacts/([^/]+)/raw/(.+)", "artifacts", self.get_latest_artifact),
            (r"packages/generic/([^/]+/[^/]+/[^/]+)", "packages", self.package),
        ):
            if match := re.fullmatch(rf"/api/v4/projects/(\d+)/{pattern}", request.path):
                project = self.projects.get(int(match[1]))
                words = (unquote(word or "") for word in match.groups()[1:])
                return self.refuse(project, request, kind) or handler(project, request, *words)
        return json_reply({"error": "404 Not Found"}, 404)

    def refuse(self, project, request, kind):
        if project is None:
            return refusal(404, "Project Not Found")
        if token := request.headers["PRIVATE-TOKEN"]:
            return None if token == PRIVATE_TOKEN else refusal(401, "Unauthorized")
        if (token := request.headers["JOB-TOKEN"]) and kind in JOB_TOKEN_ROUTES[self.job_token]:
            if token != JOB_TOKEN:
                return refusal(401, "Unauthorized")
            return None if project.allows_job_token else refusal(403, "Forbidden")
        if not project.public:
            return refusal(404, "Project Not Found")
        is_open = kind not in ("logs", "all jobs") and request.method == "GET"
        return None if is_open else refusal(401, "Unauthorized")

    def page(self, request, things):
        number = int(request.query.get("page", 1))
        size = min(int(request.query.get("per_page", 20)), 100)
        things = sorted(things, key=lambda thing: -thing.id)
        more = number * size < len(things)
        headers = {
            "X-Page": number,
            "X-Per-Page": size,
            "X-Prev-Page": number - 1 or "",
            "X-Next-Page": number + 1 if more else "",
        }
        if more:  # the configured host is not the one that was called
            headers["Link"] = f'<{self.storage.url}{request.path}?page={number + 1}>; rel="next"'
        return json_reply([t.json() for t in things[(number - 1) * size :][:size]], 200, headers)

    def file(self, content):
        return (
            self.storage.redirect_to(content) if self.redirects else Reply(200, as_bytes(content))
        )

    def top_pipelines(self, project, ref):
        listed = project.pipelines.values()
        return [p for p in listed if p.source != "parent_pipeline" and ref in (None, p.ref)]

    def get_pipelines(self, project, request):
        return self.page(request, self.top_pipelines(project, request.query.get("ref")))

    def get_jobs(self, project, request, id, bridges=False):
        if not (pipeline := project.pipelines.get(int(id))):
            return refusal(404, "Not found")
        retried = request.query.get("include_retried") == "true" and not bridges
        jobs = pipeline.jobs if retried else pipeline.last_tries()
        return self.page(request, [job for job in jobs if job.bridge == bridges])

    def get_all_jobs(self, project, request):
        jobs = (job for pipeline in project.pipelines.values() for job in pipeline.jobs)
        scope = request.query.get("scope")
        return self.page(request, [j for j in jobs if not j.bridge and scope in (None, j.status)])

    def get_bridges(self, project, request, id):
        return self.get_jobs(project, request, id, bridges=True)

    def notes(self, project, request):
        if request.method == "GET":
            return self.page(request, project.notes)
        project.notes.append(Note(len(project.notes) + 1, json.loads(request.body)["body"], True))
        return json_reply(project.notes[-1].json(), 201)

    def put_note(self, project, request, id):
        note = project.notes[int(id) - 1]
        if request.method != "PUT" or not note.ours:
            return refusal(403, "Forbidden")
        note.body = json.loads(request.body)["body"]
        return json_reply(note.json())

    def get_log(self, project, _request, id):
        job = project.job(id)
        return self.file(job.log) if job else refusal(404, "Not found")

    def artifact(self, job, path):
        if not job or not job.artifacts:
            return refusal(404, "Not found")
        return (
            self.file(job.artifacts[path]) if path in job.artifacts else Reply(404, b"Not Found\n")
        )

    def get_artifact(self, project, _request, id, path):
        return self.artifact(project.job(id), path)

    def get_latest_artifact(self, project, request, ref, path):
        green = [p for p in self.top_pipelines(project, ref) if p.status == "success"]
        latest = max(green, key=lambda pipeline: pipeline.id, default=None)
        return self.artifact(latest and latest.find(request.query["job"]), path)

    def get_packages(self, project, request):
        if not project.registry:
            return refusal(403, "Forbidden")
        name, version = request.query.get("package_name", ""), request.query.get("package_version")
        found = (p for p in project.packages.values() if name in p.name)
        return self.page(request, [p for p in found if version in (None, p.version)])

    def package_by_id(self, project, request, id, files):
        package = next((p for p in project.packages.values() if p.id == int(id)), None)
        if not package:
            return refusal(404, "Package Not Found")
        if files:
            names = (name for name, _ in package.files)
            return self.page(request, list(itertools.starmap(PackageFile, enumerate(names))))
        if request.method != "DELETE" or not project.maintainer:
            return refusal(403, "Forbidden")
        del project.packages[package.name, package.version]
        return Reply(204)

    def package(self, project, request, path):
        if not project.registry:
            return refusal(403, "Forbidden")
        content = project.download(path)
        if request.method != "PUT":
            return refusal(404, "Package Not Found") if content is None else self.file(content)
        if content is not None and not project.allows_duplicates:
            return refusal(400, "Bad request - Duplicate package is not allowed")
        project.upload(path, request.body)
        return json_reply({"message": "201 Created"}, 201)
