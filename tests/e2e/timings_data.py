"""Synthetic timings records, and git repositories for them to refer to."""

import json
import subprocess

from harness import clean_environment

FIRST_TS = 1_767_236_400


def record(number=1, seconds=100, **fields):
    return {
        "schema": 1,
        "sha": f"{number:040x}",
        "ts": FIRST_TS + number * 3600,
        "machine": "alder",
        "job": "gcc",
        "pipeline_id": str(number),
        "exit_code": 0,
        "total_seconds": seconds,
        "sections": [
            {"name": "Liaison é", "depth": 1, "parent": "Build", "seconds": 1.5},
            {"name": "Build", "depth": 0, "parent": "", "seconds": seconds},
        ],
        **fields,
    }


def write_lines(path, *lines):
    """Each line is a record, or text to write as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
    path.write_text("".join(text + "\n" for text in texts))
    return path


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", folder, *identity, *words]
    return subprocess.check_output(command, env=clean_environment(), text=True).strip()


def make_repository(folder, parents):
    """Commits each key of `parents` on top of its value, and returns their hashes."""
    folder.mkdir()
    git(folder, "init", "-q")
    tree = git(folder, "write-tree")
    shas = {}
    for name, parent in parents.items():
        on_top = ["-p", shas[parent]] if parent else []
        shas[name] = git(folder, "commit-tree", tree, "-m", name, *on_top)
        git(folder, "update-ref", "HEAD", shas[name])
    return shas
