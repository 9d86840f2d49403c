"""Runs scripts that record sections, and reads what they leave."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from harness import BINARY, ROOT, clean_environment

FUNCTIONS = ROOT / "shell" / "buildtrend.sh"
SOURCE = '. "$FUNCTIONS"\n'
SHELLS = ["bash", "dash", "zsh"]


def default_signals():
    """A test run in the background inherits an ignored SIGINT, which no shell could trap."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


class Job:
    def __init__(self, folder, shell="dash"):
        self.folder = folder
        self.shell = shell
        self.file = folder / "timings.json"
        self.env = clean_environment(
            FUNCTIONS=str(FUNCTIONS),
            BT=str(BINARY),
            SH=shell,
            HOME=str(folder),
            GIT_CEILING_DIRECTORIES=str(folder.parent),
        )

    @contextmanager
    def started(self, script, **env):
        (self.folder / "job.sh").write_text(script)
        with subprocess.Popen(
            [*self.shell.split(), "job.sh"],
            cwd=self.folder,
            env={**self.env, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=default_signals,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def run(self, script, status=0, **env):
        """Returns standard output and standard error. A `status` of None is not checked."""
        with self.started(script, **env) as process:
            out, err = (text.decode(errors="replace") for text in process.communicate(timeout=60))
        self.status = process.returncode
        assert status in (None, self.status), err
        return out, err

    def wait_for(self, name):
        deadline = time.monotonic() + 30
        while not (self.folder / name).exists():
            assert time.monotonic() < deadline, f"{name} did not appear"
            time.sleep(0.01)

    @property
    def record(self):
        return json.loads(self.file.read_bytes().decode())

    @property
    def names(self):
        return [section["name"] for section in self.record["sections"]]

    @property
    def tree(self):
        return [(s["name"], s["depth"], s["parent"]) for s in self.record["sections"]]

    @property
    def unfinished(self):
        return [s["name"] for s in self.record["sections"] if s.get("incomplete")]
