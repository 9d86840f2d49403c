"""The main job, after each way to install; and what each package must hold."""

import json
import re
import shutil
import struct
import subprocess
import urllib.request
from pathlib import Path

import postgres
import pytest
from account import Account, bind, this_system
from harness import CAPTURES, ROOT
from mock_http import FileServer
from server_harness import make_certificate
from tarball import check_portable
from test_github_actions import action_scripts
from test_templates import gitlab_script

WITH_COMPILER = ["from_tarball", "from_deb", "from_clone"]
RECORD = """
export BUILDTREND_MACHINE=here BUILDTREND_JOB=job BUILDTREND_SHA=0123abcd
. "$PREFIX/share/buildtrend/buildtrend.sh"
run_section nap Nap collapsed "" sleep 0.1
"""
BUILD = """
echo 'int main(void) { return 0; }' >hello.c
printf 'cmake_minimum_required(VERSION 3.21)\nproject(hello C)\nadd_executable(hello hello.c)\n' \
    >CMakeLists.txt
cmake -B build -G Ninja -DCMAKE_PROJECT_INCLUDE="$PREFIX/share/buildtrend/BuildTrend.cmake"
cmake --build build
buildtrend import build
"""
PLANT = """
git init -q project && cd project
printf 'cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_library(p a.cc b.cc c.cc)\n' \
    >CMakeLists.txt
for name in a b c; do printf '#include "common.h"\nint %s;\n' $name >$name.cc; done
for line in '#pragma once' '#include <regex>'; do
    echo "$line" >>common.h
    git add CMakeLists.txt *.cc *.h
    git -c user.name=test -c user.email=test@example.org commit -qm "$line"
    rm -rf build
    cmake -B build -G Ninja -DCMAKE_PROJECT_INCLUDE="$PREFIX/share/buildtrend/BuildTrend.cmake"
    cmake --build build
    buildtrend import --db ../buildtrend.db --repo . build
done
"""


def after(*ways):
    return pytest.mark.parametrize("user", ways, indirect=True)


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def view(user, words, **variables):
    return json.loads(user.run(f"buildtrend {words} --format json", **variables))


def fetch(url):
    request = urllib.request.Request(url, headers={"Accept": "text/html"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return reply.read()


def check_measured_build(user):
    """Only the launcher knows the memory, and only the module the type."""
    commands = view(user, "commands --type executable")
    assert sorted(command["kind"] for command in commands) == ["compile", "link"]
    assert all(command["peak_rss"] > 1e6 for command in commands)


@after(*WITH_COMPILER, "on_old_glibc")
def test_record_import_draw_and_serve(user):
    assert user.run("id -u") != "0\n"
    user.run(f"test ! -e '{ROOT}'")
    shutil.copy(CAPTURES / "ninja-instrumented" / "03-Build.xml", user.home)

    user.run(RECORD)
    user.run("buildtrend import timings.json && buildtrend import --project ctest 03-Build.xml")
    assert view(user, "commands --project ctest --kind compile")

    user.run("buildtrend pages --history history.jsonl --out public timings.json")
    (chart,) = user.home.glob("public/*.png")
    picture = chart.read_bytes()
    assert picture.startswith(b"\x89PNG") and len(picture) > 5000
    assert min(struct.unpack(">II", picture[16:24])) > 300

    with user.serving() as url:
        assert b'src="app.js"' in fetch(url)
        assert len(fetch(f"{url}/app.js")) > 100_000
        by_name = url.replace("127.0.0.1", "localhost")
        (section,) = view(user, f"sections --name job --db {by_name}")
        assert section["key"] == "Nap" and section["seconds"] > 0


@after(*WITH_COMPILER)
def test_the_module_finds_the_launcher_and_a_planted_include_is_named(user):
    user.run(PLANT)
    (row,) = (row for row in view(user, "changes --regressions") if row["cause"] == "code")
    assert row["basis"] == "measured"
    assert "`common.h:2` now includes `<regex>`" in row["explanation"]


@pytest.mark.parametrize(
    ("user", "in_its_own_way"),
    [
        ("from_tarball", ["man/man1/buildtrend.1", "zsh/site-functions/_buildtrend"]),
        ("from_deb", ["man/man1/buildtrend.1.gz", "zsh/vendor-completions/_buildtrend"]),
        ("from_clone", ["man/man1/buildtrend.1", "zsh/site-functions/_buildtrend"]),
    ],
    indirect=["user"],
)
def test_what_else_is_installed(user, in_its_own_way):
    listing = user.run('cd "$PREFIX/share" && find . -type f -size +0 -printf "%P\n"').splitlines()
    templates = output("git", "ls-tree", "-r", "--name-only", "HEAD", "templates", cwd=ROOT)
    wanted = [f"buildtrend/{name}" for name in templates.splitlines()]
    wanted += ["doc/buildtrend/README.md", "doc/buildtrend/docs/server.md"]
    wanted += ["bash-completion/completions/buildtrend", *in_its_own_way]
    wanted += [
        f"doc/buildtrend/licenses/{name}"
        for name in ("dejavu/LICENSE", "echarts/NOTICE", "preact/LICENSE", "zrender/LICENSE")
    ]
    assert not set(wanted) - set(listing)


@after("on_old_glibc")
def test_the_launcher_needs_only_libc(user, from_tarball):
    assert "2.17" in user.run("/lib64/libc.so.6").splitlines()[0]
    user.run("BUILDTREND_LOG=$PWD/log buildtrend-launch true -c a.c -o a.o; buildtrend import log")
    assert [command["key"] for command in view(user, "commands")] == ["a.o"]
    dynamic = output("readelf", "--dynamic", from_tarball["prefix"] / "bin" / "buildtrend-launch")
    assert re.findall(r"\[(.*)\]", dynamic) == ["libc.so.6"]


@after("on_old_glibc")
def test_https_trusts_the_hosts_certificates_and_postgresql_works(user):
    files = make_certificate(user.home, "server")
    files["tls_key"].chmod(0o644)
    user.run(RECORD)
    with postgres.Cluster() as cluster:
        user.mounts = user.mounts + bind(cluster.folder)
        flags = f"--tls-cert server.crt --tls-key server.key --db '{cluster.new_database()}'"
        with user.serving(flags) as url:
            user.run(f"buildtrend import --db {url} timings.json", status=1)
            user.mounts += ["--tmpfs", "/etc"]
            user.mounts += bind(files["tls_cert"], "/etc/pki/tls/certs/ca-bundle.crt")
            user.run(f"buildtrend import --db {url} timings.json")
            assert [build["name"] for build in view(user, f"builds --db {url}")] == ["job"]


@after("from_tarball")
def test_no_library_comes_from_a_loaded_module(user, from_tarball):
    (user.home / "module").mkdir()
    for library in from_tarball["prefix"].glob("lib/buildtrend/*"):
        (user.home / "module" / library.name).write_text("not a library")
    user.run('LD_LIBRARY_PATH="$PWD/module" buildtrend --version')


def test_the_libraries_are_credited_and_forget_where_they_were_built(from_tarball):
    prefix = from_tarball["prefix"]
    licences = prefix / "share" / "doc" / "buildtrend" / "licenses"
    entries = re.findall(
        r"\n(\S+) .*\n  files: +(.*)\n  licence: (.+)\n  source: +\w+://",
        (licences / "libraries.txt").read_text(),
    )
    libraries = sorted(prefix.glob("lib/buildtrend/*"))
    credited = sorted(name for _, names, _ in entries for name in names.split())
    assert credited == [library.name for library in libraries]
    assert [name for name, *_ in entries if not (licences / name).is_dir()] == ["libsqlite"]
    for path in [*libraries, *prefix.glob("bin/*")]:
        assert bytes(ROOT) + b"/" not in path.read_bytes(), path.name


@pytest.mark.parametrize(
    ("folder", "fault"),
    [("build", "newer than 2.17"), ("build-tarball/build", "outside the tarball")],
)
def test_a_program_that_is_not_portable_would_be_refused(folder, fault):
    with pytest.raises(SystemExit, match=fault):
        check_portable(ROOT / "build-tarball" / "conda", ROOT / folder / "buildtrend")


@pytest.mark.parametrize(
    "install",
    [gitlab_script(".buildtrend-install", "before_script"), action_scripts("setup")[1]],
    ids=["gitlab", "github"],
)
def test_a_job_gets_everything_from_the_template(home, tarball, install):
    user = Account(home, this_system())
    sums = (ROOT / "dist" / "SHA256SUMS").read_text()
    (checksum,) = re.findall(rf"(\w+)  {tarball.name}", sums)
    # GitHub's runner puts on PATH what a step names in $GITHUB_PATH.
    job = f"""
        ({install}
        echo "$PATH" >>~/path)
        PATH=$(paste -sd: path)
        PREFIX=$(dirname "$(command -v buildtrend)")/..
        {RECORD}{BUILD}
    """
    with FileServer() as server:
        server.files["/release"] = tarball.read_bytes()
        variables = {"BUILDTREND_URL": f"{server.url}/release", "BUILDTREND_SHA256": checksum}
        user.run(job, RUNNER_TEMP=str(home), GITHUB_PATH=str(home / "path"), **variables)
    user.env["PATH"] = ":".join((home / "path").read_text().split())
    assert json.loads((home / "timings.json").read_text())["sections"][0]["name"] == "Nap"
    check_measured_build(user)


def test_the_deb_depends_on_each_library_that_it_loads(scratch, deb, from_deb):
    depends = output("dpkg-deb", "--field", deb, "Depends")
    names = [entry.split()[0] for entry in depends.split(",")]
    supplied = {Path(line).name for line in output("dpkg", "--listfiles", *names).splitlines()}
    dynamic = output("readelf", "--dynamic", scratch / "deb" / "usr" / "bin" / "buildtrend")
    loaded = set(re.findall(r"\[(.*)\]", dynamic))
    assert "libcurl.so.4" in loaded and loaded <= supplied
    assert "MIT License" in (scratch / "deb/usr/share/doc/buildtrend/copyright").read_text()
