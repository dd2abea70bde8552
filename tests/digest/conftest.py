import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.digest.stories import Story


@pytest.fixture
def story(engine):
    return Story(engine)


class Mailroom:
    """Real SMTP servers on loopback, and what they have accepted."""

    def __init__(self):
        self.mails, self.unknown, self.hangs_up = [], set(), False
        self.servers = []

    def start(self, **options):
        """The `[digest.smtp]` table that leads to a new server."""
        server = OnAnyPort(self, hostname="127.0.0.1", port=0, ready_timeout=60, **options)
        server.start()
        self.servers.append(server)
        return {"host": "127.0.0.1", "port": server.port, "security": "none", "sender": "triage@example.org"}

    def weeks(self, to="team@example.org"):
        return [mail["Subject"].split(", ")[1].partition(":")[0] for mail in self.mails if mail["To"] == to]

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):  # noqa: N802
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


class OnAnyPort(Controller):
    def _trigger_server(self):
        self.port = self.server.sockets[0].getsockname()[1]
        super()._trigger_server()


@pytest.fixture
def mailroom():
    room = Mailroom()
    yield room
    for server in room.servers:
        server.stop()


@pytest.fixture
def dead_port():
    """Ours, with nothing listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
