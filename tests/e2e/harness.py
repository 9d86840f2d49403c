"""Runs the binary as a user would."""

import contextlib
import copy
import json
import os
import re
import sqlite3
import subprocess
from pathlib import Path

import postgres

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
CAPTURES = DATA / "captures"
CASES = DATA / "cases"
BINARY = Path(os.environ.get("BUILDTREND_BINARY", ROOT / "build" / "buildtrend")).resolve()
# A sanitized process costs over twice as much, so steps that hundreds of tests repeat, only to fill
# a store or to list what is in it, may use another build.
FIXTURE_BINARY = Path(os.environ.get("BUILDTREND_FIXTURE_BINARY", BINARY)).resolve()
LISTS = {"builds", "commands", "diagnostics", "files", "sections", "targets", "tests"}
SANITIZER_STATUS = 99
SANITIZED = bool(re.search(rb"__[at]san_init", BINARY.read_bytes()))


def clean_environment(**extra):
    """An environment that says nothing of the CI system or the user that run the tests."""
    kept = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
    return {
        **kept,
        "LC_ALL": "C.UTF-8",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        # Without io_sync=0, two threads that write a line to the same log count as ordered.
        "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:io_sync=0",
        "G_SLICE": "always-malloc",
        "G_DEBUG": "fatal-criticals",
        **extra,
    }


def flags(params):
    """{"label": ["a", "b"], "include_failed": True} as command-line flags."""
    for name, values in params.items():
        flag = "--" + name.replace("_", "-")
        for value in values if isinstance(values, list) else [values]:
            yield flag if value is True else f"{flag}={value}"


class Buildtrend:
    def __init__(self, folder, db=None):
        self.folder = folder
        self.db = str(db or folder / "buildtrend.db")
        self.env = clean_environment(BUILDTREND_DB=self.db, HOME=str(folder))
        self.binary, self.fixture_binary = BINARY, FIXTURE_BINARY

    def as_fixture(self):
        """The same store, for a step that is not the test's subject."""
        other = copy.copy(self)
        other.binary = self.fixture_binary
        return other

    def run(self, *words, status=0, env=None, stdin=None, **params):
        """Runs a subcommand, with `params` as flags, and checks its exit status."""
        done = subprocess.run(
            [self.binary, *map(str, words[:1]), *flags(params), *map(str, words[1:])],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done

    def view(self, view, /, **params):
        """The rows of a view."""
        runner = self.as_fixture() if view in LISTS else self
        return json.loads(runner.run(view, *flags(params), format="json").stdout)

    def sql(self, statement):
        """Looks into the store, for what no view shows."""
        if self.db.startswith("postgresql://"):
            return postgres.execute(self.db, statement)
        with contextlib.closing(sqlite3.connect(self.db, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()
