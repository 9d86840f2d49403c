"""The manual's commands run, its links lead somewhere, and its lists are whole."""

import fnmatch
import re
import shutil
import subprocess

import manual
import pytest
from harness import ROOT, Buildtrend
from manual import PAGES, blocks, prose
from promises import released
from server_harness import Server, make_certificate

pytestmark = pytest.mark.once

FROM_NOTHING = {"cmake.md", "ctest.md", "make.md"}
NEED_A_BUILD_FOLDER = {"formats.md", "inputs.md", "server.md"}

# A page's server is up before its commands begin, so `serve` only has to start and stop.
PRELUDE = """
set -e
curl() { command curl --fail --silent --show-error "$@"; }
serve_briefly() {
    [[ $* == *--listen* ]] || set -- "$@" --listen 127.0.0.1:0
    coproc { exec buildtrend serve "$@" 2>&1; }
    local pid=$COPROC_PID said
    read -r said <&"${COPROC[0]}"
    kill "$pid" && wait "$pid" && [[ $said == "listening on "* ]]
}
"""


def is_run(block):
    return block.language == "sh" and block.note != "not run"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    manual.install(folder := tmp_path_factory.mktemp("prefix"))
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(is_run, blocks(page)))], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, prefix, tmp_path, request):
    manual.make_checkout(tmp_path / "checkout")
    bt = Buildtrend(tmp_path / "checkout")
    bt.env |= {"PATH": f"{prefix / 'bin'}:{bt.env['PATH']}", "SHA": "3f9a2c1"}
    script = PRELUDE
    if page.name not in FROM_NOTHING:
        manual.furnish(bt)
        for made, name in zip(
            make_certificate(tmp_path, "tls").values(), ("fullchain", "key"), strict=True
        ):
            shutil.copy(made, bt.folder / f"{name}.pem")
    if page.name in NEED_A_BUILD_FOLDER:
        script += "cmake -B build -G Ninja; cmake --build build\n"
    for block in blocks(page):
        if block.note == "saved as":
            script += f"cat > {block.detail} <<'SAVED'\n{block.text}SAVED\n"
        elif is_run(block):
            script += re.sub(r"buildtrend serve( &)?", "serve_briefly", block.text)
    if "postgresql://" in script:
        script = re.sub(r"postgresql://\S+", f"'{request.getfixturevalue('postgres_url')}'", script)

    with Server(bt) as server:
        script = re.sub(r"--listen \S+", "--listen 127.0.0.1:0", script)
        script = re.sub(r"https?://(127\.0\.0\.1:8080|\w+\.example\.org)", server.url, script)
        assert set(re.findall(r"https?://[^/\s'\"]+", script)) <= {server.url}
        script = script.replace("/usr/local", str(prefix))
        done = subprocess.run(
            ["bash", "-x", "-c", script], cwd=bt.folder, env=bt.env, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "buildtrend: warning" not in done.stderr


def test_every_command_that_is_named_has_the_flags_given(bt):
    texts = {page.name: page.read_text() for page in PAGES} | {"manual": bt.run("manual").stdout}
    texts["manual"] = texts["manual"].replace("\\-", "-").replace("\\&", "")
    flags = released("flag")
    commands = {name for (name,) in released("command")}
    unknown, seen = [], 0
    for name, text in texts.items():
        calls = re.findall(
            r"(?:^|`|\$ |\$\(|=)buildtrend ([a-z-]+)( --[^`\n#|]*)", text, re.MULTILINE
        )
        for command, rest in calls:
            given = re.findall(r" (--[a-z-]+)", rest.split(" -- ")[0])
            seen += len(given)
            unknown += [(name, command)] if command not in commands else []
            unknown += [
                (name, command, f) for f in given if (command, f) not in flags and f != "--help"
            ]
    assert unknown == [] and seen > 100


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_installed_manual_s_links_lead_somewhere(prefix):
    broken, installed = [], list((prefix / "share" / "doc" / "buildtrend").rglob("*.md"))
    assert {page.name for page in PAGES} <= {page.name for page in installed}
    for page in installed:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_page_has_a_title_is_in_the_readme_and_hides_no_command():
    for page in PAGES[1:]:
        assert page.read_text().startswith("# "), page
        assert f"(docs/{page.name})" in PAGES[0].read_text()
        assert not re.search(r"\n\n    \S", prose(page)), f"{page} has an indented block"
        assert all(block.language for block in blocks(page)), page


def test_every_view_and_table_is_described(bt):
    bt.run("project", "create", "Demo")
    views = {view for view, _ in released("column")}
    tables = {name for (name,) in bt.sql("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for page, names in ("views.md", views), ("schema.md", tables - {"sqlite_sequence"}):
        first_cells = re.findall(r"^\|[^|]*", (ROOT / "docs" / page).read_text(), re.MULTILINE)
        assert names <= set(re.findall(r"`(\w+)`", "".join(first_cells)))


@pytest.mark.parametrize("name", ["architecture.md", "contributing.md"])
def test_the_paths_that_a_page_for_contributors_names_exist(name):
    places = (".ci/*", "bench", "scripts/*", "src/**/*", "tests/*", "tests/*/*", "web/*")
    paths = [f"/{path.relative_to(ROOT)}" for place in places for path in ROOT.glob(place)]
    words = re.findall(r"`([^` ]+)[^`]*`", prose(ROOT / "docs" / name))
    named = {word for word in words if re.fullmatch(r"[\w.*-]+(/[\w./*-]*|\.[ch])", word)}
    missing = []
    for path in named - {"build/", "build-fuzz/logs"}:
        # A page may leave off the first folders of a path.
        pattern = "*/" + re.sub(r"\b(NAME|N)\b", "*", path).rstrip("/")
        missing += [] if fnmatch.filter(paths, pattern) else [path]
    assert missing == [] and len(named) > 20
