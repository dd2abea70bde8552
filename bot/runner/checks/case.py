"""What `check` is given: a case, which is files and steps, and a build, which is a toolchain and flags."""

import shutil
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

from bot.model.expectation import (
    Expectation,
    ExpectedCrash,
    ExpectedDiagnostic,
    ExpectedFigure,
    ExpectedListing,
    ExpectedOutput,
    ExpectedSlowdown,
)
from bot.model.plan import Attempt, Plan, Step
from bot.model.result import RunRole
from bot.runner.build import Build
from bot.runner.checks.answer import Answer
from bot.runner.checks.observation import Observation
from bot.runner.checks.pace import Pace
from bot.runner.sandbox.folders import scratch_folder, write_file
from bot.runner.toolchains.catalog import ReadyBuild, Toolchains
from bot.runner.workbench import Workbench


@dataclass(frozen=True)
class BuildSpec:
    toolchain: str
    flags: tuple[str, ...] = ()  # added to every call of a compiler, `opt` or `llc`
    role: RunRole = field(default="bad", compare=False)
    # Otherwise, for a report of an assertion, a build of the same release that has assertions stands in.
    is_exact: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Case:
    """One attempt of a plan, whose files are in `bench.sources`."""

    plan: Plan
    attempt: Attempt
    bench: Workbench
    toolchains: Toolchains
    baseline: BuildSpec | None = None  # what an output, a time or a figure is compared with
    shown: Observation | None = None  # see `pinned`
    on_host: bool = False  # OpenMP's host plugin stands in for the reported GPU
    pace: Pace = field(default_factory=Pace)  # shared by all cases that are made from this one
    known: dict[Hashable, Answer] = field(default_factory=dict)  # likewise; see `recall`
    tries_once: bool = False  # a pass is not repeated in search of an erratic crash

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.attempt.steps

    @property
    def expect(self) -> Expectation:
        return self.attempt.expect

    @property
    def needs_baseline(self) -> bool:
        if isinstance(self.expect, ExpectedListing):
            return all(listing.role != "wrong" for listing in self.expect.listings)
        if isinstance(self.expect, ExpectedFigure) and self.expect.stands_alone:
            return self.baseline is not None  # the changes are still worth showing
        return isinstance(self.expect, ExpectedOutput | ExpectedSlowdown | ExpectedFigure)

    def forget_stand_ins(self, ready: Sequence[ReadyBuild]) -> None:
        """Drops what builds with assertions answered in the name of those without."""
        plain = {build.name for build in ready if not build.assertions}
        for key, answer in list(self.known.items()):
            if any(run.assertions and run.toolchain in plain for run in answer.runs):
                del self.known[key]

    def remembers(self, answer: Answer) -> bool:
        return any(one.seen is answer.seen for one in self.known.values())

    def against(self, baseline: BuildSpec | None) -> Self:
        return replace(self, baseline=baseline)

    def with_steps(self, steps: Sequence[Step]) -> Self:
        return replace(self, attempt=self.attempt.model_copy(update={"steps": tuple(steps)}))

    def expecting(self, expect: Expectation) -> Self:
        return replace(self, attempt=self.attempt.model_copy(update={"expect": expect}))

    @contextmanager
    def with_files(self, files: Mapping[str, bytes]) -> Iterator[Self]:
        """With these files added or replaced, until the block ends."""
        with scratch_folder(self.bench.sources.parent) as folder:
            sources = shutil.copytree(self.bench.sources, folder / "sources", symlinks=True)
            for name, data in files.items():
                write_file(sources, name, data)
            yield replace(self, bench=replace(self.bench, sources=sources))

    def pinned(self, answer: Answer) -> Self:
        """The case that looks only for the very problem that showed in `answer`.

        That is narrower than what the report describes, and it lets more builds be cleared. Once a build
        without assertions has crashed, for example, a pass on another such build means something.
        """
        expect = self.expect
        if answer.kind not in (None, expect.kind):
            shown = (ExpectedCrash if answer.kind == "crash" else ExpectedDiagnostic)(**expect.shared)
            if isinstance(expect, ExpectedFigure):
                expect = expect.model_copy(update={"instead_of": None if answer.kind == "codegen" else shown})
            else:
                expect = shown
        return replace(self.expecting(expect), shown=answer.seen[-1])

    @contextmanager
    def open(self, spec: BuildSpec) -> Iterator[Build]:
        """The build, with the case's files in a sandbox of its own."""
        with (
            self.toolchains.open(
                spec.toolchain,
                self.bench.seconds_left(),
                assertions=self.expect.needs_assertions and not spec.is_exact,
                steps=self.attempt.commands,
            ) as toolchain,
            scratch_folder(self.bench.sources.parent) as folder,
        ):
            bench = (
                replace(self.bench, vendor=None, target=None, on_host=True) if self.on_host else self.bench
            )
            yield Build(toolchain, spec.flags, spec.role, folder, bench)
