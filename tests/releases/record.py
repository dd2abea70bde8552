"""Record a release, for every later one to be tested against: python -m tests.releases.record CHECKOUT

It needs what `make test` needs: PostgreSQL, bubblewrap, the embedding model and Debian's clang 14, 15 and 19.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.releases import snapshot
from tests.releases.checkout import Checkout
from tests.releases.release import Release
from tests.releases.samples import SAMPLES
from tests.releases.scenario import SETTINGS, Scenario
from tests.support.embedding import NO_MODEL_TOML
from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.world import RUNNERS
from tests.support.needs import CASES
from tests.support.postgres import Postgres
from tests.support.reruns import FILED
from tests.support.service import Deployment

SHIPPED = ("Procfile", "deploy/systemd/*", "deploy/runner/reproduce.yml", "deploy/**/*.toml")


def record_surface(checkout, release, scratch):
    (scratch / "no-model.toml").write_text(NO_MODEL_TOML)
    env = {"DATABASE_URL": f"sqlite:///{scratch}/empty.sqlite", "TRIAGE_CONFIG": f"{scratch}/no-model.toml"}
    release.surface.write_text("\n".join(checkout.ask("surface", env=env)) + "\n")
    for pattern in SHIPPED:
        for path in checkout.folder.glob(pattern):
            shutil.copyfile(path, release.shipped / path.name)


def record_facts(checkout, release):
    release.facts.write_text(checkout.python(Path(__file__).with_name("facts.py"), CASES))


def record_formats(checkout, release, scratch):
    plans = {}
    for name, sample in SAMPLES.items():
        issue = json.dumps({"number": 1, "title": sample.title, "body": sample.body, "created_at": FILED})
        command = ("-m", "bot", "reproduce", "-", "--plan", "--json", *sample.flags.split())
        plans[name] = json.loads(checkout.python(*command, stdin=issue))
    samples = {
        name: {"plan": plans[name], "encoded": encoded, "result": checkout.run_plan(encoded, scratch)}
        for name, encoded in zip(plans, checkout.ask("encode_plans", list(plans.values())), strict=True)
    }
    release.save_formats({"schemas": checkout.ask("schemas"), "samples": samples})


def record_database(checkout, path, url, scratch):
    with FakeGitHub() as github:
        env = checkout.env | github.app_env | {"DATABASE_URL": url, "TRIAGE_RUNNER_REPOSITORY": RUNNERS}
        with Deployment(scratch, env, SETTINGS) as deployment:
            scenario = Scenario(checkout, deployment, github, lambda plan: checkout.run_plan(plan, scratch))
            snapshot.save(path, url, github, scenario.play())


def record(checkout):
    git = ("git", "-C", checkout.folder)
    if subprocess.check_output([*git, "status", "--porcelain", "--untracked-files=no"]):
        sys.exit(f"{checkout.folder} has changes that are not committed")
    release = Release(subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)[:7])
    release.shipped.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as name, Postgres() as postgres:
        scratch = Path(name)
        record_surface(checkout, release, scratch)
        record_facts(checkout, release)
        record_formats(checkout, release, scratch)
        urls = {"sqlite": f"sqlite:///{scratch}/triage.sqlite", "postgresql": postgres.new_database()}
        for database, url in urls.items():
            record_database(checkout, release.snapshot(database), url, scratch)
    print(f"Recorded {release.folder}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    record(Checkout(Path(sys.argv[1]).resolve()))
