"""The files that `import --repo` finds each commit to have touched, in real repositories."""

import subprocess

import pytest
from timings_data import git, record, write_lines

BODY = "".join(f"int f{number}();\n" for number in range(20))


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        git(folder, "init", "-q", "-b", "main")

    def commit(self, files):
        """`files` maps a path to its text, or to None if it is to go."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "change")
        return git(self.folder, "rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path):
    made = Repository(tmp_path / "repo")
    made.root = made.commit({"lib/util.h": "#include <map>\n#include <set>\n" + BODY, "a.c": ""})
    return made


def store(bt, folder, sha, **params):
    path = write_lines(bt.folder / "timings.jsonl", record(sha=sha))
    return bt.run("import", path, repo=folder, **params)


def stored(bt):
    """A commit to its source folder and its files: path, old path, added include and line."""
    found = {}
    as_hex = "encode(files, 'hex')" if bt.db.startswith("postgresql") else "hex(files)"
    for sha, files in bt.sql(f"SELECT sha, {as_hex} FROM commit_files"):
        folder, *texts = bytes.fromhex(files).decode().split("\0")[:-1]
        found[sha] = folder, [tuple(texts[i : i + 4]) for i in range(0, len(texts), 4)]
    return found


@pytest.mark.parametrize("remote", [False, True])
def test_commits_that_were_not_built_have_their_files(bt, server, repo, remote):
    heavy = "#include <set>\n#include <map>\n// #include <no>\n #  include <regex>\n" + BODY
    include = repo.commit({"lib/util.h": heavy})
    moved = repo.commit({"lib/util.h": None, "lib/tools.h": heavy + '#include "b.h"\n'})
    empty = repo.commit({})
    odd = repo.commit({"a.c": None, 'é "x"\t.c': "++ a.c\n#include <a>\n", "y z.c": "#include<b>"})

    store(bt, repo.folder, odd, **({"db": server.url} if remote else {}))

    assert stored(bt) == {
        include: ("", [("lib/util.h", "", "<regex>", "4")]),
        moved: ("", [("lib/tools.h", "lib/util.h", '"b.h"', "25")]),
        empty: ("", []),
        odd: ("", [("a.c", "", "", ""), ("y z.c", "", "<b>", "1"), ('é "x"\t.c', "", "<a>", "2")]),
    }


def test_a_merge_is_held_against_its_first_parent(bt, repo):
    git(repo.folder, "checkout", "-q", "-b", "side")
    repo.commit({"side.c": "1"})
    git(repo.folder, "checkout", "-q", "main")
    repo.commit({"main.c": "2"})
    git(repo.folder, "merge", "-q", "--no-edit", "side")
    merge = git(repo.folder, "rev-parse", "HEAD")

    store(bt, repo.folder, merge)

    assert stored(bt)[merge] == ("", [("side.c", "", "", "")])


def test_the_edge_of_a_shallow_clone_does_not_add_every_file(bt, repo):
    edge, head = repo.commit({"b.c": "1"}), repo.commit({"c.c": "2"})
    git(bt.folder, "clone", "-q", "--depth=2", repo.folder.as_uri(), "shallow")

    store(bt, bt.folder / "shallow", head)
    assert set(stored(bt)) == {head}
    store(bt, repo.folder, head)
    assert set(stored(bt)) == {edge, head}


def test_a_clone_without_contents_is_only_a_note(bt, repo):
    repo.commit({"a.c": "1"})
    head = repo.commit({"a.c": "2"})
    git(repo.folder, "config", "uploadpack.allowFilter", "true")
    git(bt.folder, "clone", "-q", "--filter=blob:none", repo.folder.as_uri(), "partial")

    assert "the files of only 0 commits" in store(bt, bt.folder / "partial", head).stderr
    assert [build["commit"] for build in bt.view("builds")] == [head]


@pytest.mark.parametrize("folders", [("lib", ""), ("", "lib")])
def test_a_source_folder_below_the_top_is_kept(bt, repo, folders):
    head = repo.commit({"lib/b.c": "1", "a.c": "2"})

    for folder in folders:
        store(bt, repo.folder / folder, head)

    assert stored(bt) == {head: ("lib", [("a.c", "", "", ""), ("lib/b.c", "", "", "")])}


def test_a_commit_of_too_many_files_is_unknown(bt, repo):
    before = repo.commit({"b.c": "1"})
    repo.commit({f"vendor/{number}.c": "" for number in range(2001)})
    after = repo.commit({"c.c": "2"})

    store(bt, repo.folder, after)

    assert set(stored(bt)) == {before, after}


@pytest.mark.once
def test_a_checkout_on_another_branch_gives_its_name(bt):
    def run_git(*words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *identity, *words], cwd=bt.folder, env=bt.env, check=True)

    def branch_of(name, **flags):
        bt.run("import", "-", stdin="test,seconds\nt,1\n", repo=".", name=name, **flags)
        return bt.view("builds", name=name)[0]["branch"]

    run_git("init", "-q", "-b", "main")
    run_git("commit", "-q", "--allow-empty", "-m", "first")
    run_git("checkout", "-q", "-b", "feature")
    assert branch_of("not yet ahead") is None
    run_git("commit", "-q", "--allow-empty", "-m", "second")
    assert branch_of("job") == "feature"
    assert branch_of("job2", commit="main") is None
    assert branch_of("named", branch="other") == "other"
    assert "no builds on main" in bt.run("pages", out="public").stderr
