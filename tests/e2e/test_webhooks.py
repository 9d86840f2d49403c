"""Each regression is told once: by a webhook, from a pipeline or a server, and in the feeds."""

import base64
import hashlib
import json
import random
import re
from urllib.parse import urlencode

import feedparser
import pytest
from mock_http import MockServer, Reply
from server_harness import Server, bearer, make_token, wait_for
from timings_data import record, write_lines

SECRET = "T0KEN-in-the-path"
FLAT, SLOWER = [100] * 12, [100] * 12 + [140] * 12


class Receiver(MockServer):
    def __init__(self):
        self.taken = []
        super().__init__()
        self.address = f"{self.url}/hooks/{SECRET}"

    def answer(self, request):
        self.taken.append(json.loads(request.body))
        return Reply(200, b"ok" * 100_000)

    def told(self):
        """The job and the commit's number of each finding that has arrived."""
        return [(f["name"], int(f["commit"], 16)) for m in self.taken for f in m["findings"]]


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def records(levels, title="Build", **fields):
    """Synthetic: one commit for each level."""
    seconds = [level + i % 3 / 10 for i, level in enumerate(levels)]
    return [
        record(i, s, sections=[{"name": title, "seconds": s}], **fields)
        for i, s in enumerate(seconds)
    ]


def publish(bt, receiver, lines, **env):
    """A pipeline's job, which has nothing of earlier runs but the published site."""
    (bt.folder / "history.jsonl").unlink(missing_ok=True)
    path = write_lines(bt.folder / "new.jsonl", *lines)
    env = {"BUILDTREND_WEBHOOK_URL": receiver.address, **env}
    log = bt.run("pages", path, history="history.jsonl", out="public", last=1, env=env).stderr
    assert SECRET not in log + (bt.folder / "public/history.jsonl").read_text()
    assert "schema" not in log
    return log


def states(bt, **params):
    rows = json.loads(bt.run("webhook", "list", format="json", **params).stdout)
    return [row["state"] for row in rows if row["state"] != "silent"]


def store(bt, lines):
    bt.as_fixture().run("import", write_lines(bt.folder / "new.jsonl", *lines), project="Demo")


def set_webhook(bt, receiver):
    bt.env["BUILDTREND_WEBHOOK_DELAY"] = "0.02"
    bt.run("webhook", "set", project="Demo", env={"BUILDTREND_WEBHOOK_URL": receiver.address})


def test_two_servers_send_each_new_regression_once_after_an_outage(bt, server, receiver):
    store(bt, records(SLOWER, job="old") + records(FLAT))
    set_webhook(bt, receiver)
    receiver.fail("POST", 503, body=SECRET)
    with Server(bt) as first:
        store(bt, records([*SLOWER, 140], job="old") + records(SLOWER))
        wait_for(lambda: len(receiver.requests) >= 2)
    [_, row] = server.view("webhook", project="Demo")
    assert (row["state"], row["error"]) == ("pending", "the receiver answered with status 503")

    receiver.faults.clear()
    receiver.latency = 0.1  # several of the other server's rounds
    with Server(bt) as second, Server(bt) as third:
        wait_for(lambda: receiver.taken)
        assert {r.headers["Buildtrend-Delivery"] for r in receiver.requests} == {row["id"]}
        store(bt, records(SLOWER + [200] * 12))
        wait_for(lambda: states(bt, project="Demo") == ["sent", "sent"])
    assert receiver.told() == [("gcc", 12), ("gcc", 24)]
    assert receiver.taken[0]["id"] == row["id"]
    assert SECRET not in first.log + second.log + third.log


def test_a_new_message_does_not_overtake_one_that_waits(bt, receiver):
    store(bt, records(FLAT))
    set_webhook(bt, receiver)
    receiver.fail("POST", 503)
    store(bt, records(SLOWER))
    with Server(bt):
        wait_for(lambda: receiver.requests)
    bt.sql("UPDATE webhook_messages SET due_ms = 9e12")
    receiver.faults.clear()
    store(bt, records(SLOWER + [200] * 12))
    with Server(bt):
        wait_for(lambda: len(receiver.taken) == 2)
    assert receiver.told() == [("gcc", 12), ("gcc", 24)]


def test_a_lease_holds_other_servers_off_until_it_ends(bt, receiver):
    store(bt, records(FLAT))
    set_webhook(bt, receiver)
    bt.sql("UPDATE webhooks SET lease_holder = 'killed', lease_ms = 9e12")
    store(bt, records(SLOWER))
    bt.as_fixture().run("import", "new.jsonl", project="Later")
    bt.run("webhook", "set", project="Later", env={"BUILDTREND_WEBHOOK_URL": receiver.address})
    path = write_lines(bt.folder / "later.jsonl", *records(SLOWER + [200] * 12))
    bt.as_fixture().run("import", path, project="Later")
    with Server(bt):
        wait_for(lambda: receiver.taken)
        assert states(bt, project="Demo") == []
        bt.sql("UPDATE webhooks SET lease_ms = 1 WHERE lease_holder = 'killed'")
        wait_for(lambda: len(receiver.taken) == 2)
    assert [message["project"] for message in receiver.taken] == ["Later", "Demo"]


def test_only_an_admin_manages_a_webhook_and_nothing_shows_its_address(bt, server, receiver):
    store(bt, records(FLAT))
    admin = bearer(make_token(bt, role="admin"))
    writer = bearer(make_token(bt, role="write", project="Demo"))
    body = json.dumps({"url": receiver.address, "style": "slack"}).encode()

    def ask(method, body=b"", status=200, headers=admin):
        options = {"status": status, "headers": headers, "project": "Demo"}
        text = server.request(method, "/api/webhook", body, **options).text
        assert SECRET not in text
        return text

    for method in ("PUT", "GET", "POST", "DELETE"):
        ask(method, body if method == "PUT" else b"", 401, None)
        ask(method, body if method == "PUT" else b"", 403, writer)
    for bad in (body[:-25], body.replace(b"http", b"ftp"), body.replace(b"slack", b"irc")):
        ask("PUT", bad, 400)
    ask("POST", status=404)
    ask("PUT", body)
    ask("POST")
    assert [m["text"] for m in receiver.taken] == ["buildtrend: a test message for `Demo`"]
    receiver.fail("POST /hooks", 307, headers={"Location": receiver.url + "/elsewhere"})
    assert "redirects are not followed" in ask("POST", status=503)
    assert not receiver.seen("elsewhere")
    receiver.close()
    failure = bt.run("webhook", "test", project="Demo", status=1).stderr
    assert "not delivered" in failure
    assert not re.search(f"{SECRET}|127", failure)
    ask("DELETE")
    ask("GET", status=404)
    assert SECRET not in server.log


def test_a_pipeline_remembers_what_it_has_sent_and_what_it_owes(bt, receiver):
    publish(bt, receiver, records(SLOWER, job="old"))
    receiver.fail("POST", 500, times=1)
    assert "tried again later" in publish(bt, receiver, records(SLOWER))
    assert states(bt, history="history.jsonl") == ["pending"]
    for _ in range(2):
        publish(bt, receiver, records([*SLOWER, 141]))
    assert receiver.told() == [("gcc", 12)]
    assert receiver.requests[0].body == receiver.requests[1].body
    assert states(bt, history="public/history.jsonl") == ["sent"]
    assert not bt.run("import", "history.jsonl").stderr.count("warning")


def test_a_message_is_given_up_after_a_week(bt, receiver):
    name = hashlib.sha256(b"a").hexdigest()[:32]
    owed = {"schema": 2, "webhook": name, "state": "pending", "ts": 1, "findings": [{"id": "a"}]}
    receiver.fail("POST", 404)
    assert "given up" in publish(bt, receiver, [owed, *records(FLAT)])
    publish(bt, receiver, records(FLAT))
    assert len(receiver.requests) == 1
    assert states(bt, history="history.jsonl") == ["expired"]


@pytest.mark.parametrize(
    ("levels", "fields", "more"),
    [
        ([100] * 13 + [145] * 11, {}, []),
        ([100] * 14 + [400] * 10, {}, [("gcc", 14)]),
        ([100] * 12 + [140] * 6 + [180] * 6, {}, [("gcc", 18)]),
        (SLOWER, {"job": "clang"}, [("clang", 12)]),
    ],
    ids=["moved", "much larger", "a second one", "another job"],
)
def test_a_finding_is_known_again_when_it_has_moved_a_little(bt, receiver, levels, fields, more):
    publish(bt, receiver, records(SLOWER))
    reruns = [{**r, "ts": r["ts"] + 1800 * (not fields)} for r in records(levels, **fields)]
    publish(bt, receiver, reruns)
    assert receiver.told() == more


def test_a_growing_climb_is_sent_once_and_a_step_after_it_too(bt, receiver):
    noise = random.Random(1)
    levels = [100 + 1.5 * max(n - 20, 0) + noise.gauss(0, 0.3) for n in range(44)]
    for count in 18, 24, 30, 44:
        publish(bt, receiver, records(levels[:count]))
    assert len(receiver.told()) == 1
    publish(bt, receiver, records(levels + [levels[-1] + 60] * 8))
    assert receiver.told()[1:] == [("gcc", 44)]


def test_renamed_accepted_and_retired_are_no_news(bt, receiver):
    publish(bt, receiver, records(SLOWER))
    decided = {"schema": 2, "ts": 1_800_000_000, "machine": "alder"}
    lines = [
        {**decided, "decision": "rename", "job": "gcc", "new_machine": "alder", "new_job": "g++"},
        {**decided, "decision": "accept", "job": "meant", "sha": f"{12:040x}"},
        {**decided, "decision": "retire", "job": "dead"},
        *records(SLOWER + [200] * 12, job="g++")[24:],
        *records(SLOWER, job="meant"),
        *records(SLOWER, job="dead"),
    ]
    publish(bt, receiver, lines)
    assert receiver.told() == [("g++", 24)]


def test_old_builds_that_arrive_late_are_no_news(bt, receiver):
    lines = records(SLOWER + [200] * 8)
    lines = [{**r, "ts": r["ts"] + i * 2 * 86400} for i, r in enumerate(lines)]
    publish(bt, receiver, lines[-2:])
    publish(bt, receiver, lines)
    assert receiver.told() == [("gcc", 24)]


def test_only_the_default_branch_s_own_pipeline_sends(bt, receiver):
    publish(bt, receiver, records(FLAT))
    event = write_lines(bt.folder / "event.json", {"repository": {"fork": True}})
    for env in (
        {"CI_MERGE_REQUEST_IID": "7"},
        {"GITHUB_EVENT_NAME": "pull_request_target"},
        {"GITHUB_EVENT_PATH": str(event)},
        {"CI_COMMIT_REF_NAME": "topic", "CI_DEFAULT_BRANCH": "main"},
    ):
        assert "nothing is sent" in publish(bt, receiver, records(SLOWER), **env)
    assert "must be one http" in publish(bt, receiver, records(FLAT), BUILDTREND_WEBHOOK_URL=SECRET)
    assert not receiver.requests
    (bt.folder / "address").write_text(receiver.address + "\n")
    from_file = {"BUILDTREND_WEBHOOK_URL": "", "BUILDTREND_WEBHOOK_URL_FILE": "address"}
    publish(bt, receiver, records(FLAT), **from_file)
    assert receiver.told() == [("gcc", 12)]
    bt.run("webhook", "test", url_file="address")
    assert receiver.taken[1]["event"] == "test"


def test_users_text_makes_no_mention_or_link_in_a_chat(bt, receiver):
    text = "` <!channel> @all [a](https://x.example) www.x.example <@U1>\n`"
    fields = {"job": text, "subject": text, "repository_url": "https://forge.example/a|b>@all)"}
    publish(bt, receiver, records(FLAT))
    publish(bt, receiver, records(SLOWER, text, **fields), BUILDTREND_WEBHOOK_STYLE="slack")
    [head, item] = receiver.taken[0]["text"].split("\n")
    assert head == "buildtrend: 1 new regression"
    words = re.fullmatch(r"(.*) <https://forge\.example/[\w%/.-]+\|See the \w+>", item)[1]
    assert "40 s longer" in words
    assert words.count("channel") == 3
    assert not re.search(r"[<>]|@\w|://|\]\(|www\.\w", words)


def parse_feed(text, address):
    headers = {"content-location": address, "content-type": "application/atom+xml"}
    feed = feedparser.parse(text.encode(), response_headers=headers)
    assert not feed.bozo
    assert feed.version == "atom10"
    return feed


@pytest.mark.sqlite_only
def test_a_server_has_the_site_s_feed_for_those_who_may_read_the_project(bt, server):
    name = "a&b <i>"
    store(bt, records(SLOWER, job=name))
    bt.run("pages", db=bt.db, out="public")
    base = "https://ci.example/prefix/"
    static = parse_feed((bt.folder / "public/feed.xml").read_text(), base + "feed.xml")
    served = parse_feed(server.get("/feed.xml", project="Demo").text, base + "feed.xml")
    [ours], [theirs] = served.entries, static.entries
    assert ours.title.startswith(f"Demo / alder / {name}: Since ")
    assert all(ours[key] == theirs[key] for key in ("id", "title", "updated", "summary"))
    assert theirs.link.startswith(base + "index.html#demo-alder-")
    names = urlencode({"project": "Demo", "site": "alder", "name": name}).replace("+", "%20")
    assert ours.link == f"{base}#/job?{names}"
    assert served.feed.links[1].href == base + "feed.xml?project=Demo"

    bt.run("project", "set", "Demo", visibility="private")
    token = make_token(bt, role="read", project="Demo")
    assert parse_feed(server.get("/feed.xml").text, base).entries == []
    private, absent = (server.get("/feed.xml", project=p, status=401) for p in ("Demo", "None"))
    assert private.text == absent.text
    assert private.headers["WWW-Authenticate"].startswith("Basic")
    basic = {"Authorization": "Basic " + base64.b64encode(f"me:{token}".encode()).decode()}
    assert parse_feed(server.get("/feed.xml", project="Demo", headers=basic).text, base).entries
