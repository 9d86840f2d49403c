"""This project's own pipelines publish the packages of a tag."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from harness import ROOT, clean_environment

pytestmark = [pytest.mark.once, pytest.mark.sqlite_only]

FILES = ["buildtrend-1.0-linux-x86_64.tar.gz", "SHA256SUMS"]


def run(script, folder, **variables):
    (folder / "dist").mkdir(exist_ok=True)
    for name in FILES:
        (folder / "dist" / name).write_text(name)
    env = clean_environment(**variables)
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=env).returncode


@pytest.mark.parametrize(("status", "count"), [(201, 2), (403, 1)])
def test_gitlab_uploads_to_the_registry_and_fails_if_refused(tmp_path, status, count):
    sent = []

    class Registry(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            sent.append((self.path, self.headers["JOB-TOKEN"], body))
            self.send_response(status)
            self.send_header("Connection", "close")
            self.end_headers()

    script = yaml.safe_load((ROOT / ".gitlab-ci.yml").read_text())["release"]["script"][-1]
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        job = {"CI_PROJECT_ID": "7", "CI_COMMIT_TAG": "v1.0", "CI_JOB_TOKEN": "t"}
        code = run(script, tmp_path, CI_API_V4_URL=f"http://127.0.0.1:{server.server_port}", **job)
        server.shutdown()
    package = "/projects/7/packages/generic/buildtrend-release/v1.0"
    assert sent == [(f"{package}/{name}", "t", name) for name in FILES[:count]]
    assert (code == 0) == (status == 201)


def test_github_makes_the_release_once_and_uploads_at_each_attempt(tmp_path):
    job = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]["release"]
    gh = """gh() {
        case $2 in view) [ -d made ] ;; create) mkdir made ;; *) echo "$*" >>log ;; esac
    }
    """
    for _ in range(2):
        assert run(gh + job["steps"][-1]["run"], tmp_path, GITHUB_REF_NAME="v1.0") == 0
    upload = "release upload v1.0 --clobber " + " ".join(f"dist/{name}" for name in FILES)
    assert (tmp_path / "log").read_text().splitlines() == [upload] * 2
    assert (tmp_path / "made").exists()
