"""The one stateful fake of GitHub, served over HTTP on loopback.

`world` is its state and what people do to it, `api` its REST routes, `server` the faults and the socket.
"""

from tests.support.fake_github.server import FakeGitHub

__all__ = ["FakeGitHub"]
