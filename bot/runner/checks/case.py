"""What `check` is given: a case, which is files and steps, and a build, which is a toolchain and flags."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, Self

from bot.model.plan import Plan, Step
from bot.model.result import RunRole
from bot.runner.build import Build, Workbench
from bot.runner.checks.answer import Answer
from bot.runner.checks.observation import Observation
from bot.runner.sandbox.folders import scratch_folder, write_file
from bot.runner.toolchains.catalog import Toolchains

Method = Literal["failure", "lines", "behaviour", "time", "figures"]


@dataclass(frozen=True)
class BuildSpec:
    toolchain: str
    flags: tuple[str, ...] = ()  # added to every call of a compiler, `opt` or `llc`
    role: RunRole = "bad"


@dataclass(frozen=True)
class Case:
    """The files are in `bench.sources`. `plan` has the steps, and says what the problem looks like."""

    plan: Plan
    bench: Workbench
    toolchains: Toolchains
    baseline: BuildSpec | None = None  # what an output, a time or a figure is held against
    shown: Observation | None = None  # see `pinned`

    @property
    def method(self) -> Method:
        """How the problem is looked for, with the hardware at hand."""
        plan = self.plan
        lacks_gpu = plan.needs_gpu and not self.bench.gpu
        if plan.listings and plan.steps == plan.emitting_steps:
            return "lines"
        if plan.kind == "slowdown" and not lacks_gpu and any(step.measured for step in plan.steps):
            return "time"
        if plan.kind in ("slowdown", "codegen") or lacks_gpu:
            return "figures"
        return "behaviour" if plan.kind == "wrong_result" else "failure"

    @property
    def needs_baseline(self) -> bool:
        if self.method == "lines":
            return all(listing.role != "wrong" for listing in self.plan.listings)
        return self.method in ("behaviour", "time", "figures")

    def against(self, baseline: BuildSpec | None) -> Self:
        return replace(self, baseline=baseline)

    def with_steps(self, steps: Sequence[Step]) -> Self:
        return replace(self, plan=self.plan.model_copy(update={"steps": tuple(steps)}))

    @contextmanager
    def with_files(self, files: Mapping[str, bytes]) -> Iterator[Self]:
        """With these files added or replaced, until the block ends."""
        with scratch_folder(self.bench.sources.parent) as folder:
            sources = shutil.copytree(self.bench.sources, folder / "sources", symlinks=True)
            for name, data in files.items():
                write_file(sources, name, data)
            yield replace(self, bench=replace(self.bench, sources=sources))

    def pinned(self, answer: Answer) -> Self:
        """For a search: the problem is now the very one that showed in `answer`.

        That is narrower than what the report describes, and it lets more builds be cleared. Once a build
        without assertions has crashed, for example, a pass on another such build means something.
        """
        plan = self.plan
        if answer.kind == "codegen":
            plan = plan.model_copy(update={"kind": "codegen", "reported_ratio": None})
        elif answer.kind:
            plan = plan.model_copy(update={"kind": answer.kind})
        return replace(self, plan=plan, shown=answer.seen[-1])

    @contextmanager
    def open(self, spec: BuildSpec) -> Iterator[Build]:
        """The build, with the case's files in a sandbox of its own."""
        with (
            self.toolchains.open(
                spec.toolchain, self.bench.seconds_left(), assertions=self.plan.needs_assertions
            ) as toolchain,
            scratch_folder(self.bench.sources.parent) as folder,
        ):
            yield Build(toolchain, spec.flags, spec.role, folder, self.bench)
