"""What the tests of buildtrend-launch share."""

import json
import subprocess

from harness import BINARY, clean_environment

LAUNCH = BINARY.with_name("buildtrend-launch")
MIB = 1 << 20


class Workspace:
    """A folder to build in, with a log folder that does not exist yet."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "logs" / "launch"
        self.env = clean_environment(BUILDTREND_LOG=str(self.log), HOME=str(folder))
        self.env["PATH"] = f"{LAUNCH.parent}:{self.env['PATH']}"

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if text.startswith("#!"):
                path.chmod(0o755)

    def start(self, *command, **options):
        return subprocess.Popen(command, **{"cwd": self.folder, "env": self.env, **options})

    def run(self, *command, status=0, **options):
        defaults = {"cwd": self.folder, "env": self.env, "capture_output": True, "text": True}
        done = subprocess.run(command, timeout=60, **{**defaults, **options})
        assert done.returncode == status, (done.stdout, done.stderr)
        return done

    def launch(self, *command, **options):
        return self.run(LAUNCH, *command, **options)

    def records(self):
        return [json.loads(path.read_bytes()) for path in sorted(self.log.glob("[0-9]*.json"))]
