"""An unprivileged user in a bubblewrap sandbox, who sees a system, a home and nothing else."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import ROOT
from server_harness import wait_for

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def bind(source, target=None):
    return ["--ro-bind", source, target or source]


def this_system():
    """Debian, with its compiler and CMake, less anything that was installed by hand."""
    folders = [Path("/", name) for name in ("bin", "etc", "lib", "lib64", "sbin", "usr")]
    mounts = [word for folder in folders if folder.exists() for word in bind(folder)]
    return [*mounts, "--tmpfs", "/usr/local"]


def bare_system(folder):
    """glibc 2.17 and a static BusyBox: no font, locale, certificate or other library."""
    (sysroot,) = ROOT.glob("build-tarball/conda/*/sysroot")
    shutil.copytree(sysroot / "lib64", folder / "lib64", symlinks=True)
    for name in ("bin", "etc"):
        (folder / name).mkdir()
    busybox = shutil.copy(shutil.which("busybox"), folder / "bin")
    subprocess.run([busybox, "--install", folder / "bin"], check=True)
    (folder / "etc" / "hosts").write_text("127.0.0.1 localhost\n")
    (folder / "etc" / "nsswitch.conf").write_text("hosts: files\n")
    return [word for part in folder.iterdir() for word in bind(part, f"/{part.name}")]


class Account:
    def __init__(self, home, mounts, prefix=None, programs=None):
        """buildtrend is installed under `prefix`, and the folder `programs` goes on PATH."""
        self.home, self.mounts = home, mounts
        home.mkdir()
        if NOBODY:
            os.chown(home, NOBODY["user"], NOBODY["group"])
        self.env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        if prefix:
            self.env["PREFIX"] = str(prefix)
            self.env["PATH"] = f"{programs or prefix / 'bin'}:{self.env['PATH']}"

    def _start(self, script, stderr, **variables):
        sandbox = ["bwrap", "--unshare-pid", "--die-with-parent", "--proc", "/proc"]
        sandbox += ["--dev", "/dev", "--tmpfs", "/tmp", *self.mounts]
        sandbox += ["--bind", self.home, self.home, "--chdir", self.home]
        return subprocess.Popen(
            [*sandbox, "sh", "-ec", script],
            env={**self.env, **variables},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            **NOBODY,
        )

    def run(self, script, status=0, **variables):
        """What a shell script prints."""
        with self._start(script, subprocess.PIPE, **variables) as process:
            try:
                output, messages = process.communicate(timeout=120)
            finally:
                process.kill()
        assert process.returncode == status, output + messages
        return output

    @contextlib.contextmanager
    def serving(self, flags=""):
        """Gives the address of a server."""
        log = self.home / "serve.log"
        script = f"exec buildtrend serve --listen 127.0.0.1:0 {flags}"
        with log.open("w") as stderr, self._start(script, stderr) as process:

            def address():
                assert process.poll() is None, log.read_text()
                return re.search(r"listening on (\S+)\n", log.read_text())

            try:
                yield wait_for(address)[1]
            finally:
                process.kill()
