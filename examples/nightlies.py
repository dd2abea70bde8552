"""The example's comparisons. Their figures are invented, and the bot's own code judges and stores them."""

import hashlib
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import pairwise
from typing import Any

from bot.jobs.comparisons.observations import take_in
from bot.jobs.services import Services
from bot.model.cause import SuspectCommit
from bot.model.notes import note
from bot.model.plan import Plan
from bot.model.result import KernelFigures, Offer
from bot.model.suite import KeptCase, SuitePlan, SuiteResult, change_of_figures
from bot.store.kept_cases import keep_from_a_file
from bot.store.runs import NO_ISSUE, NOBODY, StoredRun, save_run
from examples.history import Calendar, read_tables

Kernels = dict[int, list[KernelFigures]]  # by the number of their case


def record_nightlies(services: Services, titles: Mapping[int, str], date: Calendar) -> None:
    nights = list(_nights(read_tables()["nightly"], date))
    cases = tuple(
        KeptCase(id=f"file-{number}", number=number, title=titles[number], plan=Plan())
        for number in nights[0][2]
    )
    with services.engine.begin() as connection:
        for case in cases:
            keep_from_a_file(connection, case, date(nights[0][0]["day"]))
    for (_, good, before), (night, bad, after) in pairwise(nights):
        changes = [change_of_figures(number, before[number], after[number]) for number in after]
        if suspect := night.get("suspect"):
            reason = note("changes_the_pass", file="LoopUnrollPass.cpp", name="loop-unroll")
            blame = {"pass_name": "loop-unroll", "suspects": (SuspectCommit(**suspect, reason=reason),)}
            changes = [one.model_copy(update=blame) if one.is_news else one for one in changes]
        plan, at = SuitePlan(cases=cases), date(night["day"])
        run = StoredRun(
            id=f"example-{bad.toolchain}-0",
            kind="nightly",
            number=NO_ISSUE,
            requester=NOBODY,
            status="done",
            created_at=at - timedelta(seconds=1),
            finished_at=at,
            plan=plan,
            comparison=SuiteResult(
                good=good.toolchain,
                bad=bad.toolchain,
                compilers=(good.compiler, bad.compiler),
                cases=tuple(changes),
            ),
        )
        with services.engine.begin() as connection:
            save_run(connection, run)
        take_in(services, run, plan)


def _nights(tables: list[dict[str, Any]], date: Calendar) -> Iterator[tuple[dict[str, Any], Offer, Kernels]]:
    figures: dict[int, dict[str, dict[str, int]]] = {}
    for night in tables:
        for number, kernels in night.get("kernels", {}).items():
            for name, changed in kernels.items():
                figures.setdefault(int(number), {}).setdefault(name, {}).update(changed)
        name = f"nightly-{date(night['day']):%Y%m%d}"
        banner = f"example compiler version 23.0.0git ({hashlib.sha256(name.encode()).hexdigest()[:40]})"
        yield (
            night,
            Offer(toolchain=name, compiler=banner),
            {
                number: [KernelFigures.model_validate(own | {"name": name}) for name, own in kernels.items()]
                for number, kernels in figures.items()
            },
        )
