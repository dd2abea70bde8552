import json
import subprocess
import sys
import zipfile

import pytest

from tests.support.needs import ROOT


@pytest.mark.slow
def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as opened:
        opened.extractall(tmp_path)
        packed = set(opened.namelist())

    for folder, inside in (("bot", "bot"), ("templates", "bot/templates")):
        files = (path for path in (ROOT / folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
        assert {f"{inside}/{path.relative_to(ROOT / folder)}" for path in files} <= packed

    def run(*arguments):
        # The current folder comes first on the path, so this is the unpacked wheel.
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)

    assert run("-c", "import bot; print(bot.__file__)").startswith(str(tmp_path))
    decision = json.loads(run("-m", "bot", "analyze", "--json", ROOT / "examples/regression.md"))
    assert "**Slowdown:**" in decision["comment"]
    assert "</html>" in run("-m", "bot", "digest", "--format", "html")
