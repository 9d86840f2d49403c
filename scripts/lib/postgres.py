"""A private PostgreSQL on a unix socket. As a script, it runs a command beside one."""

import contextlib
import glob
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import psycopg2

# The socket's folder of the server that the tests are to keep their stores in.
VARIABLE = "BUILDTREND_TEST_POSTGRES"


def program(name: str) -> str:
    found = shutil.which(name) or max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None)
    assert found, f"PostgreSQL's {name} is missing"
    return found


def url_of(folder: Path | str, database: str) -> str:
    return f"postgresql://buildtrend@/{database}?host={quote(str(folder))}"


def execute(url: str, statement: str) -> list[Any]:
    with contextlib.closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []


def new_database(folder: Path | str) -> str:
    name = f"test_{uuid.uuid4().hex}"
    execute(url_of(folder, "postgres"), f"CREATE DATABASE {name}")
    return url_of(folder, name)


def drop_database(folder: Path | str, url: str) -> None:
    execute(url_of(folder, "postgres"), f"DROP DATABASE {urlsplit(url).path[1:]} WITH (FORCE)")


class Cluster:
    """`durable=False` is quicker, and loses data only if the machine itself fails.
    With a `primary`, it is that one's standby."""

    def __init__(self, durable: bool = False, primary: "Cluster | None" = None) -> None:
        self.primary = primary
        self.folder = Path(tempfile.mkdtemp(prefix="buildtrend-pg-"))
        self.options = f"-k {self.folder} -c listen_addresses= -c max_connections=200"
        self.options += "" if durable else " -c fsync=off -c full_page_writes=off"
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)

    def _run(self, name: str, *words: str | Path) -> None:
        command: list[str | Path] = [program(name), "-D", self.folder / "data", *words]
        done = subprocess.run(command, user=self.user, cwd="/", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", self.options)

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def promote(self) -> None:
        self._run("pg_ctl", "promote", "--wait")

    def new_database(self) -> str:
        return new_database(self.folder)

    def __enter__(self) -> "Cluster":
        if self.primary:
            source = url_of(self.primary.folder, "postgres")
            self._run("pg_basebackup", "-d", source, "-R", "-N", "--checkpoint=fast")
        else:
            self._run(
                "initdb", "-U", "buildtrend", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
            )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)


if __name__ == "__main__":
    with Cluster() as cluster:
        status = subprocess.call(sys.argv[1:], env={**os.environ, VARIABLE: str(cluster.folder)})
    sys.exit(status)
