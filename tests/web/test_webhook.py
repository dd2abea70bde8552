"""What POST /webhook answers, and what it stores."""

import asyncio
import io
import json
from urllib.parse import urlencode

import pytest
import sqlalchemy as sa
from aiohttp.test_utils import TestClient, TestServer

from bot.settings.server import load_settings
from bot.store.inbox import inbox
from bot.web.app import make_app
from bot.web.deliveries import job_for
from bot.web.webhook import MAX_BODY_BYTES
from tests.support.fake_github.world import Delivery, World
from tests.support.needs import shared
from tests.support.service import SECRET


class Hook:
    def __init__(self, engine):
        self.engine = engine

    def post_all(self, *posts):
        async def send():
            async with TestClient(TestServer(make_app(load_settings(), self.engine))) as client:
                answers = (client.post("/webhook", data=body, headers=headers) for body, headers in posts)
                return [answer.status for answer in await asyncio.gather(*answers)]

        return asyncio.run(send())

    def post(self, delivery, body=None, **headers):
        body = delivery.body if body is None else body
        headers = {name: value for name, value in (delivery.headers(SECRET, body) | headers).items() if value}
        return self.post_all((io.BytesIO(body), headers))[0]

    def stored(self):
        with self.engine.connect() as connection:
            return [json.loads(payload) for payload in connection.scalars(sa.select(inbox.c.payload))]


@pytest.fixture
def hook(engine, monkeypatch):
    monkeypatch.setenv("TRIAGE_WEBHOOK_SECRET", SECRET)
    return Hook(engine)


def opened(body="Slower."):
    world = World()
    world.open_issue("Título", body)
    return world.outbox[0]


@pytest.mark.parametrize("body", [None, "NUL \0 and half a pair \ud800"])
def test_a_signed_delivery_is_stored_once(hook, body):
    delivery = opened(body)
    assert [hook.post(delivery), hook.post(delivery)] == [202, 202]
    assert [payload["issue"]["body"] for payload in hook.stored()] == [body]


def test_deliveries_at_the_same_moment_are_all_stored(hook):
    deliveries = [opened(str(count)) for count in range(30)] * 2
    assert set(hook.post_all(*((one.body, one.headers(SECRET)) for one in deliveries))) == {202}
    assert len(hook.stored()) == 30


def test_a_form_encoded_hook_works(hook):
    delivery = opened("a & b + c")
    form = urlencode({"payload": delivery.body}).encode()
    assert hook.post(delivery, form, **{"Content-Type": "application/x-www-form-urlencoded"}) == 202
    assert hook.stored()[0]["issue"] == delivery.payload["issue"]


def test_a_wrong_or_missing_signature_is_refused(hook):
    of_another_secret = opened().headers("another")["X-Hub-Signature-256"]
    for signature in (None, "sha256=", "sha256=é", of_another_secret):
        assert hook.post(opened(), **{"X-Hub-Signature-256": signature}) == 401
    assert hook.stored() == []


def test_without_a_secret_everything_is_refused(hook, monkeypatch):
    monkeypatch.setenv("TRIAGE_WEBHOOK_SECRET", "")
    delivery = opened()
    assert hook.post_all((delivery.body, delivery.headers(""))) == [401]


def test_a_malformed_body_is_a_bad_request(hook):
    no_number = opened().payload | {"issue": {"title": "x"}}
    for body in (
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        b"payload=",
        json.dumps(no_number).encode(),
    ):
        assert hook.post(opened(), body) == 400
    assert hook.stored() == []


def test_a_body_over_25_mb_is_refused_with_or_without_its_length(hook):
    async def chunks():
        for _ in range(26):
            yield bytes(2**20)

    assert hook.post(opened(), bytes(MAX_BODY_BYTES + 1)) == 413
    assert hook.post_all((chunks(), opened().headers(SECRET))) == [413]


def test_what_is_none_of_its_business_is_answered_and_dropped(hook):
    payload = opened().payload
    others = [
        Delivery("ping", {"zen": "Keep it simple."}),
        Delivery("star", payload),
        Delivery("issues", payload | {"action": "pinned"}),
        Delivery("issues", payload | {"repository": {"full_name": "llvm/circt"}}),
    ]
    assert [hook.post(delivery) for delivery in others] == [200] * 4
    assert hook.stored() == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_full_disk_gives_503(hook, engine):
    def cap(connection, _record):
        connection.execute("PRAGMA max_page_count=1")  # SQLite then fails as it does on a full disk

    sa.event.listen(engine, "connect", cap)
    engine.dispose()
    assert hook.post(opened("x" * 200_000)) == 503
    assert hook.stored() == []


def test_githubs_own_example_payloads_are_routed():
    routed = set()
    for path in shared("github/webhooks").iterdir():
        payload = json.loads(path.read_bytes())
        if job_for(path.name.split(".")[0], "id", payload):
            routed.add(".".join(path.name.split(".")[:2]))
    assert routed == {
        *(
            f"issues.{action}"
            for action in ("opened", "edited", "deleted", "transferred", "labeled", "unlabeled")
        ),
        *("issue_comment.created", "issue_comment.edited", "workflow_run.completed"),
    }
