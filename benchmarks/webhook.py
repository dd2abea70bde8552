"""The service on SQLite: how fast it acknowledges, what an issue costs, and how much memory it holds.

python -m benchmarks.webhook [rate] [latency] [requests] [memory]
"""

import asyncio
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import psutil

from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.world import Delivery, World
from tests.support.harness import BODY, TITLE
from tests.support.service import SECRET, Deployment, Process, eventually

ROUNDS = 5
# GitHub's payload for an issue is about 10 kB, mostly addresses of the issue, its people and its repository.
ADDRESSES = {f"url_{place}": f"https://api.github.com/repos/llvm/llvm-project/{place}" for place in range(70)}


def new_issues(world: World, count: int) -> list[Delivery]:
    for _ in range(count):
        number = len(world.issues) + 1
        world.open_issue(f"{TITLE} ({number})", f"{BODY} " * 8, number=number)
    deliveries = world.take_deliveries()
    for delivery in deliveries:
        delivery.payload["issue"] |= ADDRESSES
        delivery.payload["repository"] |= ADDRESSES
    return deliveries


def send(server: Process, deliveries: Sequence[Delivery], connections: int) -> tuple[float, list[float]]:
    """Acknowledgements a second, and the seconds that each took."""
    url, waiting = f"{server.url}/webhook", iter([(one.body, one.headers(SECRET)) for one in deliveries])
    waits = []

    async def sender(session: aiohttp.ClientSession) -> None:
        for body, headers in waiting:
            started = time.perf_counter()
            async with session.post(url, data=body, headers=headers) as answer:
                await answer.read()
                assert answer.status == 202, answer.status
            waits.append(time.perf_counter() - started)

    async def send_all() -> None:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(sender(session) for _ in range(connections)))

    started = time.perf_counter()
    asyncio.run(send_all())
    return len(deliveries) / (time.perf_counter() - started), waits


def due(server: Process) -> int:
    time.sleep(0.5)
    return int(server.get("/healthz").json()["due"])


def megabytes(server: Process) -> float:
    return psutil.Process(server.popen.pid).memory_info().rss / 1e6


def rate(deployment: Deployment, folder: Path) -> None:
    world, ours = World(), deployment.start("serve", "--no-worker")
    bare = deployment.start("-m", "benchmarks.bare_webhook", folder / "bare.sqlite", program=sys.executable)
    for connections in (1, 16):
        batches = (new_issues(world, 500) for _ in range(ROUNDS + 1))
        pairs = [[send(server, batch, connections)[0] for server in (ours, bare)] for batch in batches][1:]
        ratio = statistics.median(mine / theirs for mine, theirs in pairs)
        mine, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
        print(f"{connections:>2} connections: {mine:,.0f} a second, bare {theirs:,.0f}, ratio {ratio:.2f}")
    for page in ("/", "/healthz", "/metrics"):
        ours.get(page)
    has_torch = any("torch" in mapped.path for mapped in psutil.Process(ours.popen.pid).memory_maps())
    print(f"serve --no-worker afterwards: {megabytes(ours):.0f} MB, torch loaded: {has_torch}")


def latency(deployment: Deployment, _folder: Path) -> None:
    world, server = World(), deployment.start("serve")
    # From the first delivery on, so the import of torch is included.
    waits = send(server, new_issues(world, 500), 16)[1]
    for _ in range(30):
        time.sleep(1)
        waits += send(server, new_issues(world, 50), 16)[1]
    backlog = due(server)
    cuts = statistics.quantiles(waits, n=100)
    print(
        f"during triage: median {cuts[49]:.3f} s, 99th percentile {cuts[98]:.3f} s, most {max(waits):.3f} s"
    )
    print(f"  ({len(waits):,} deliveries, of which {backlog:,} were still waiting at the end)")


def requests(deployment: Deployment, _folder: Path) -> None:
    with FakeGitHub() as github:
        deployment.env |= github.app_env
        server = deployment.start("serve")
        server.wait_for("worker started")
        for which in ("the first issue after a start", "a further issue"):
            eventually(lambda: not due(server))
            github.requests.clear()
            github.open_issue(TITLE, BODY)
            for cause in (which, "  the events of its own labels and comment"):
                server.deliver(*github.take_deliveries())
                eventually(lambda: not due(server))
                print(f"{cause}: {len(github.requests)} requests to GitHub")
                github.requests.clear()


def memory(deployment: Deployment, _folder: Path) -> None:
    """Five deliveries for each of 2,000 issues, so the history grows as it would."""
    world, server, sizes = World(), deployment.start("serve"), []
    for _ in range(10):
        deliveries = new_issues(world, 200)
        for number in list(world.issues)[-200:]:
            world.add_label(number, "openmp")
            world.comment(number, "I see it too.")
            world.edit_issue(number, body=BODY)
            world.close_issue(number)
        send(server, deliveries + world.take_deliveries(), 4)
        eventually(lambda: not due(server), 900)
        sizes.append(megabytes(server))
    print("serve, MB after each 1,000 deliveries:", *(f"{size:.0f}" for size in sizes))
    print(f"  last over second: {sizes[-1] / sizes[1]:.3f}")


TRIALS: dict[str, Callable[[Deployment, Path], None]] = {
    trial.__name__: trial for trial in (rate, latency, requests, memory)
}


def main(names: Sequence[str]) -> None:
    if not set(names) <= set(TRIALS):
        sys.exit(__doc__)
    for name in names or TRIALS:
        with TemporaryDirectory() as path:
            env = {"DATABASE_URL": f"sqlite:///{path}/triage.sqlite"}
            with Deployment(Path(path), env, toml="") as deployment:
                TRIALS[name](deployment, Path(path))


if __name__ == "__main__":
    main(sys.argv[1:])
