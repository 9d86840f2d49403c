"""A real CMake project in a git repository."""

import shutil

from harness import ROOT
from launching import LAUNCH, Workspace


class Project(Workspace):
    """A git repository, whose builds go through the CMake module into the store of `bt`."""

    def __init__(self, bt, files, *options):
        super().__init__(bt.folder / "project")
        self.bt = bt
        del self.env["BUILDTREND_LOG"]
        self.env["CCACHE_DIR"] = str(bt.folder / "ccache")
        self.write({".gitignore": "/build\n"})
        self.run("git", "init", "--initial-branch=main")
        self.commit(files)
        module = f"-DCMAKE_PROJECT_INCLUDE={ROOT / 'cmake' / 'BuildTrend.cmake'}"
        self.run("cmake", "-Bbuild", module, f"-DBUILDTREND_LAUNCHER={LAUNCH}", *options)

    def commit(self, files=None):
        self.write(files or {})
        self.run("git", "add", "--all")
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        self.run("git", *author, "commit", "--allow-empty", "-mEdit")
        return self.run("git", "rev-parse", "HEAD").stdout.strip()

    def build(self):
        shutil.rmtree(self.folder / "build" / "buildtrend-log", ignore_errors=True)
        (self.folder / "build" / ".ninja_log").unlink(missing_ok=True)
        self.run("cmake", "--build", "build", "--clean-first", "-j1")

    def store(self, branch="main", **params):
        self.bt.run("import", self.folder / "build", repo=self.folder, branch=branch, **params)

    def add_build(self, files=None, branch="main"):
        commit = self.commit(files)
        self.build()
        self.store(branch)
        return commit
