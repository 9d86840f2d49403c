"""Runs a workflow on this host against MockGitHub, with stand-ins for GitHub's own actions."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import yaml
from harness import clean_environment
from mock_github import TOKEN, iso


def evaluate(expression, context):
    """The part of the expression language that the templates use."""

    def look_up(path):
        value = context
        for key in path.split("."):
            value = (value or {}).get(key)
        return value

    def translate(found):
        word = found[0]
        if word[0] == "'" or word == "!=" or word in functions:
            return word
        return {"&&": " and ", "||": " or ", "!": " not "}.get(word, repr(look_up(word)))

    functions = {
        "always": lambda: True,
        "cancelled": lambda: False,
        "format": str.format,
        "toJSON": lambda value: json.dumps(value, indent=2),
    }
    tokens = r"'[^']*'|&&|\|\||!=?|[A-Za-z][\w.-]*"
    return eval(f"({re.sub(tokens, translate, expression)})", functions)


def expand(values, context):
    def text(found):
        return str(evaluate(found[1], context) or "")

    return {key: re.sub(r"\$\{\{(.*?)\}\}", text, str(it)) for key, it in values.items()}


def is_due(item, context, failed):
    condition = item.get("if", "")
    if failed and not re.search(r"always\(|cancelled\(", condition):
        return False
    return not condition or evaluate(condition, context)


class Job:
    """One job, or one leg of it, on a fresh runner."""

    def __init__(self, workflow, key, matrix):
        self.workflow, self.run, self.matrix = workflow, workflow.run, matrix
        self.folder = Path(tempfile.mkdtemp(prefix=key, dir=workflow.folder))
        self.workspace, self.log = self.folder / "workspace", ""
        (self.folder / "temp").mkdir()
        (self.folder / "event").write_text(json.dumps(workflow.context["github"]["event"]))
        self.env = {
            **workflow.env,
            "GITHUB_JOB": key,
            "GITHUB_EVENT_PATH": str(self.folder / "event"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_TEMP": str(self.folder / "temp"),
            "RUNNER_NAME": self.folder.name,
        }

    def start(self, name, spec):
        listed = self.run.job(name, [], runner_name=self.folder.name, started_at=iso(time.time()))
        listed.update(status="in_progress", conclusion=None, completed_at=None)
        context = {**self.workflow.context, "matrix": self.matrix}
        self.env |= expand(spec.get("env", {}), context)
        self.passed = self.run_steps(spec["steps"], context)
        listed.update(status="completed", completed_at=iso(time.time()))
        listed["conclusion"] = "success" if self.passed else "failure"

    def run_steps(self, steps, context):
        context = {**context, "steps": {}, "env": self.env}
        context["runner"] = {"temp": self.env["RUNNER_TEMP"]}
        failed = False
        for step in steps:
            if is_due(step, context, failed):
                outputs = {}
                passed = self.run_step(step, context, outputs)
                outcome = "success" if passed else "failure"
                context["steps"][step.get("id")] = {"outputs": outputs, "outcome": outcome}
                failed |= not passed and not step.get("continue-on-error")
        return not failed

    def run_step(self, step, context, outputs):
        if "run" in step:
            return self.run_script(step["run"], expand(step.get("env", {}), context), outputs)
        given = expand(step.get("with", {}), context)
        if not step["uses"].startswith("./"):
            name = re.fullmatch(r"actions/(.*)@v\d+", step["uses"])[1]
            outputs.update(getattr(self, name.replace("-", "_"))(given) or {})
            return True
        action = yaml.safe_load((self.workspace / step["uses"] / "action.yml").read_text())
        defaults = {key: it.get("default", "") for key, it in action.get("inputs", {}).items()}
        assert given.keys() <= defaults.keys()
        inputs = expand(defaults, context) | given
        return self.run_steps(action["runs"]["steps"], {**context, "inputs": inputs})

    def run_script(self, script, env, outputs):
        files = {name: self.folder / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH")}
        for path in files.values():
            path.write_text("")
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.workspace,
            env=clean_environment(**self.env | env, **{k: str(it) for k, it in files.items()}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=180,
        )
        self.log += done.stdout
        outputs.update(it.split("=", 1) for it in files["GITHUB_OUTPUT"].read_text().splitlines())
        for folder in files["GITHUB_PATH"].read_text().splitlines():
            self.env["PATH"] = f"{folder}:{self.env['PATH']}"
        return done.returncode == 0

    def files_at(self, paths):
        files = {}
        for path in (self.workspace / line for line in paths.splitlines()):
            top = path if path.is_dir() else path.parent
            for file in filter(Path.is_file, [path, *path.rglob("*")]):
                files[str(file.relative_to(top))] = file.read_bytes()
        return files

    def checkout(self, _):
        script = 'git init -q "$0" && cd "$0" && git fetch -q --depth=1 "$1" "$2"'
        script += " && git checkout -q FETCH_HEAD"
        words = [self.workspace, self.workflow.repository, self.run.sha]
        subprocess.run(["sh", "-c", script, *words], env=clean_environment(), check=True)

    def cache(self, _):
        """Always a miss."""

    def upload_artifact(self, given):
        own = [a for a in self.run.github.artifacts if a["workflow_run"]["id"] == self.run.id]
        assert given["name"] not in [artifact["name"] for artifact in own]
        self.run.artifact(given["name"], self.files_at(given["path"]), created_at=iso(time.time()))

    def configure_pages(self, _):
        return {"base_url": self.run.github.pages["html_url"].rstrip("/")}

    def upload_pages_artifact(self, given):
        self.site = {given["name"]: self.files_at(given["path"])}

    def deploy_pages(self, given):
        self.run.github.deploy(self.site[given["artifact_name"]])


class WorkflowRun:
    """Runs ci.yml for the commit `sha`, pushed to main or as pull request 7."""

    def __init__(self, github, repository, sha, path, event="push", fork=False):
        ref = "refs/heads/main" if event == "push" else "refs/pull/7/merge"
        self.run = github.run("main" if event == "push" else "topic", event, fork)
        github.read_only = fork
        self.run.sha = self.run.listed["head_sha"] = sha
        self.run.listed.update(status="in_progress", run_started_at=iso(time.time()))
        self.repository, self.folder, self.jobs = repository, repository.parent, {}
        facts = {"event_name": event, "ref": ref, "token": TOKEN, "run_attempt": 1}
        facts["event"] = {"repository": {"default_branch": "main"}}
        # There is no `vars`, as in a fork's pull request.
        self.context = {"github": facts}
        spec = yaml.safe_load((repository / ".github/workflows/ci.yml").read_text())
        self.env = {
            **self.run.environment(),
            **({} if event == "push" else {"GITHUB_HEAD_REF": "topic", "GITHUB_BASE_REF": "main"}),
            "GITHUB_REF": ref,
            "GITHUB_TOKEN": "",
            "RUNNER_ENVIRONMENT": "github-hosted",
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": "X64",
            "PATH": path,
            **expand(spec.get("env", {}), self.context),
        }
        for key, job in spec["jobs"].items():
            github.permissions = job.get("permissions", spec["permissions"])
            if is_due(job, self.context, failed=not self.passed):
                self.run_job(key, job)
        self.run.listed["status"] = "completed"

    def run_job(self, key, spec):
        """A matrix may have one dimension."""
        matrix = spec.get("strategy", {}).get("matrix", {})
        for leg in [{name: value} for name in matrix for value in matrix[name]] or [None]:
            name = f"{key} ({next(iter(leg.values()))})" if leg else key
            self.jobs[name] = job = Job(self, key, leg)
            job.start(name, spec)
            shutil.rmtree(job.workspace)

    @property
    def passed(self):
        return all(job.passed for job in self.jobs.values())

    @property
    def log(self):
        return "".join(job.log for job in self.jobs.values())
