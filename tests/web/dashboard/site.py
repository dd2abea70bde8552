"""The real web application on a loopback port, in a thread of this process."""

import asyncio
import threading
from contextlib import contextmanager

import requests
from aiohttp import web
from bs4 import BeautifulSoup

from bot.settings.server import Environment, Settings
from bot.web.app import make_app
from tests.support.embedding import NO_MODEL, config_with


def settings_for(**env):
    """Without the defaults' look at the environment, which a fixture of wide scope would still see."""
    return Settings(env=Environment.model_construct(**env), config=config_with(NO_MODEL))


class Site:
    def __init__(self, url):
        self.url = url

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def page(self, path, status=200):
        answer = self.get(path)
        assert answer.status_code == status, answer.text
        return BeautifulSoup(answer.text, "html.parser")

    def words(self, path, selector="main"):
        return " ".join(" ".join(found.text for found in self.page(path).select(selector)).split())

    def listed(self, query=""):
        links = self.page(f"/?{query}").select(".reports .title")
        return [int(link["href"].rpartition("/")[2]) for link in links]


@contextmanager
def serving(engine, **env):
    app = make_app(settings_for(**env), engine)
    loop, runner = asyncio.new_event_loop(), web.AppRunner(app, shutdown_timeout=0.1)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def run(step):
        asyncio.run_coroutine_threadsafe(step, loop).result()

    try:
        run(runner.setup())
        run(web.TCPSite(runner, "127.0.0.1", 0).start())
        yield Site(f"http://127.0.0.1:{runner.addresses[0][1]}")
    finally:
        run(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
