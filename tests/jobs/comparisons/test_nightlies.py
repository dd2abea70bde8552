"""Nightly against nightly, from the runner's new build to the digest and the chart, with real compilers."""

import pytest

from bot.digest.formats import render_digest
from bot.digest.sections import compose
from bot.digest.week import Week
from bot.model.clock import now
from bot.web.dashboard.comparisons import kernel_charts
from tests.support.cli import run_cli
from tests.support.reruns import commit, fence, finish_on_real_runner, nightly, release

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

KERNEL = """__attribute__((amdgpu_kernel)) void gather(volatile float *p, int n) {
  for (int i = 0; i < n; ++i) p[i] = p[i] * p[i];
}"""
STEPS = "$ clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O3 -S k.c"
BROKEN = fence("#ifdef BUG\n#error it is broken\n#endif\nint x;", "c") + fence(
    "$ clang -fopenmp -c a.c\na.c:2:2: error: it is broken"
)


class Nights:
    def __init__(self, bot, tmp_path):
        self.bot, self.github, self.folder, self.builds = bot, bot.github, tmp_path, {}

    def land(self, path, subject):
        sha = commit(self.folder / "upstream", {path: subject}, message=subject)
        return self.github.commit(subject, sha=sha)

    def build(self, day, *flags, unrolls=1):
        sha = self.land("README.md", f"Day {day}")
        unrolling = ("-Qunused-arguments", "-mllvm", "-unroll-runtime", "-mllvm", f"-unroll-count={unrolls}")
        folder = self.builds[f"nightly-2026010{day}"] = nightly(
            self.folder / f"build-{day}", sha, *flags, *unrolling
        )
        for tool in ("opt", "llc"):
            (folder / "bin" / tool).symlink_to(release(19) / "bin" / tool)
        return sha

    def run_all(self):
        named = "".join(f'{name} = "{folder}"\n' for name, folder in self.builds.items())
        more = f'read_only = ["{release(19)}"]\nlimits.quick_all_seconds = 0\n[runner.toolchains]\n{named}'
        while queued := [run for run in self.github.runs.values() if run["status"] == "queued"]:
            self.bot.clock.shift(1)
            finish_on_real_runner(self.github, queued[0]["id"], self.folder, more=more)
            self.bot.settle()

    def a_day_passes(self):
        self.bot.wait(hours=25)
        self.bot.run("recheck")
        self.run_all()


def test_what_changed_on_main_reaches_the_issue_the_digest_and_the_chart(bot, github, tmp_path, engine):
    bot.restart(recheck={"enabled": True})
    nights = Nights(bot, tmp_path)
    nights.build(1, "-DBUG")
    number = bot.triaged("[OpenMP] Fails to compile", BROKEN)
    github.comment(number, "/reproduce bad=nightly", by="maintainer")
    bot.settle()
    nights.run_all()
    report = tmp_path / "report.md"
    report.write_text(
        f"---\nnumber: 77\ntitle: More VGPRs on gfx90a\n---\n{fence(KERNEL, 'c')}{fence(STEPS)}"
    )
    assert run_cli("cases", "add", report).returncode == 0

    before = nights.build(2)
    nights.a_day_passes()
    assert "This seems fixed" in github.own_comments(number)[-1]

    nights.land("clang/lib/Sema/Sema.cpp", "[Clang] Check more")
    unrolls = nights.land("llvm/lib/Transforms/Scalar/LoopUnrollPass.cpp", "[Unroll] Unroll more")
    after = nights.build(3, "-DBUG", unrolls=8)
    nights.a_day_passes()
    assert "The problem is back" in github.own_comments(number)[-1]

    settings = bot.settings.config.digest
    with engine.connect() as connection:
        digest = compose(connection, settings, Week.of(now(), settings.zone))
        [charted] = kernel_charts(connection, "gather")
    broke, hurt = (one for one in digest.changed_on_main.items if one.bad == "nightly-20260103")
    assert (broke.number, broke.change, broke.commits) == (number, "broke", (before, after))
    assert (hurt.number, hurt.change, hurt.kernel, hurt.commits) == (77, "hurt", "gather", (before, after))
    assert (hurt.pass_name, hurt.suspects) == ("loop-unroll", (unrolls,))
    text = render_digest(digest, "md", bot.settings)
    assert "### Changed on main this week" in text and f"a suspect: [`{unrolls[:10]}`]" in text
    instructions = next(chart for chart in charted.charts if chart.heading == "Instructions")
    assert [(dot.build[-1], dot.turn) for dot in instructions.dots] == [
        ("1", "first"),
        ("2", "same"),
        ("3", "worse"),
    ]
    assert github.sent(r"POST .*/issues") == []
