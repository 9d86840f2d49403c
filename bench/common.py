"""What the benchmarks share: synthetic builds, fresh stores, a server, and timing."""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "scripts" / "lib"))
import postgres  # noqa: E402


def arguments(description: str | None, engines: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "buildtrend")
    parser.add_argument("--commands", type=int, default=30_000)
    if engines:
        parser.add_argument("--engine", choices=["sqlite", "postgresql"], default="postgresql")
    return parser


@dataclass
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(*command: str | Path) -> Cost:
    """GNU time stands in between, since a child's peak memory starts at that of its parent."""
    start = time.perf_counter()
    done = subprocess.run(["time", "--format=%U %S %M", *command], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    user, system, kibibytes = done.stderr.split()[-3:]
    return Cost(seconds, float(user) + float(system), int(kibibytes) * 1024)


def write_build(folder: Path, commit: int, commands: int, verbose: bool = False) -> Path:
    options = [f"--commit={commit}", f"--commands={commands}", "--tests=0"]
    options += ["--verbose"] if verbose else []
    subprocess.run([sys.executable, HERE / "synth_build.py", folder, *options], check=True)
    return folder / "Build.xml"


def as_another(xml: bytes, number: int, site: str = "ci-01") -> bytes:
    """The same figures as a further build, which is far quicker than making one up."""
    head, rest = xml[:1024], xml[1024:]
    head = re.sub(rb'(BuildStamp="\d+)-\d+', rb"\1-%02d%02d" % divmod(number, 60), head)
    return head.replace(b' Name="ci-01"', b' Name="%s"' % site.encode()) + rest


@contextlib.contextmanager
def fresh_store(engine: str) -> Iterator[tuple[Path, str]]:
    """A scratch folder, and an empty store with the engine's default durability."""
    with tempfile.TemporaryDirectory() as scratch:
        if engine == "sqlite":
            yield Path(scratch), f"{scratch}/bench.db"
        else:
            with postgres.Cluster(durable=True) as cluster:
                yield Path(scratch), cluster.new_database()


def bytes_on_disk(db: str) -> int:
    if db.startswith("postgresql://"):
        return int(postgres.execute(db, "SELECT pg_database_size(current_database())")[0][0])
    return sum(path.stat().st_size for path in Path(db).parent.glob(Path(db).name + "*"))


@contextlib.contextmanager
def serving(binary: Path, db: str) -> Iterator[str]:
    """The address of a server on loopback."""
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "w") as stderr:
        command: list[str | Path] = [binary, "serve", "--db", db, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, stderr=stderr) as server:
            try:
                while not (found := re.search(r"listening on (\S+)\n", Path(log.name).read_text())):
                    if server.poll() is not None:
                        sys.exit(log.read())
                    time.sleep(0.01)
                yield found[1]
            finally:
                server.terminate()


@contextlib.contextmanager
def serving_a_build(binary: Path, commands: int) -> Iterator[str]:
    """The address of a server whose SQLite store has one synthetic build."""
    with fresh_store("sqlite") as (scratch, db):
        xml = write_build(scratch, 0, commands)
        subprocess.run([binary, "import", "--db", db, xml], check=True, capture_output=True)
        with serving(binary, db) as url:
            yield url


def fetch(url: str, body: bytes | None = None, **headers: str) -> tuple[float, bytes]:
    """Wall seconds, and the reply."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(
        url, body, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    start = time.perf_counter()
    with opener.open(request, timeout=600) as response:
        reply = response.read()
    return time.perf_counter() - start, reply
