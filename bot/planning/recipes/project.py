"""An application's repository, and its build steps without those that need the network."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from bot.llvm.shell import words
from bot.model.facts import ApplicationRepository
from bot.model.plan import Checkout, Plan
from bot.planning.recipes.departures import Departure, adapted, unknowable, with_departures
from bot.planning.recipes.launchers import has_unknown_launcher, with_compiler_first
from bot.planning.recipes.steps import with_statements

_REFERENCE = r"(\w[\w./-]*)(?!\S)"
_CLONE_OPTIONS_WITH_VALUE = ("-b", "--branch", "--depth", "-j", "--jobs", "-o", "--origin")


def choose_checkout(
    repositories: Sequence[ApplicationRepository], statements: Sequence[str], filed: datetime | None
) -> tuple[Checkout, bool] | None:
    """The checkout, and whether the steps clone it themselves and so start outside it."""
    clone = next((one for one in statements if one.startswith("git clone") and "llvm-project" not in one), "")
    typed = words(clone)
    operands = [
        word.strip("\"'")
        for before, word in pairwise(typed[1:])
        if not word.startswith("-") and before not in _CLONE_OPTIONS_WITH_VALUE
    ]
    if operands:
        url = re.sub(r"^git@([\w.-]+):|^https?:?//([^/]+)/", r"https://\1\2/", operands[0]).rstrip("/")
        url = url.removesuffix(".git")
        commit = next((one.commit for one in repositories if one.url.lower() == url.lower()), None)
    elif repositories:
        chosen = min(repositories, key=lambda repository: repository.commit is None)
        url, commit = chosen.url, chosen.commit
    else:
        return None
    script = "\n".join(statements)
    named = re.search(rf"^git (?:checkout|switch|reset --hard) +{_REFERENCE}", script, re.MULTILINE)
    named = named or re.search(rf" (?:-b|--branch)[ =]{_REFERENCE}", clone)
    folder = (
        re.sub(r"[^\w.-]", "_", (operands[1:2] or [url])[0].rpartition("/")[2]).lstrip(".-") or "repository"
    )
    checkout = Checkout(url=url, folder=folder, commit=commit or (named[1] if named else None), before=filed)
    enters_it = any(re.fullmatch(rf"cd {re.escape(folder)}(/.*)?", one) for one in statements)
    return checkout, bool(operands) or enters_it


def with_build_folder(statements: Sequence[str], repository: str) -> list[str]:
    """Make and enter a build folder before `cmake ..`, since reporters leave those lines out."""
    for at, statement in enumerate(statements):
        if statement.startswith("cd ") and statement.rstrip("/") != f"cd {repository}":
            break
        if re.fullmatch(r"cmake(?: .*)? \.\./?(?: .*)?", statement):
            return [*statements[:at], "mkdir -p build", "cd build", *statements[at:]]
    return list(statements)


def with_project_steps(plan: Plan, statements: Sequence[str], found: Sequence[Departure] = ()) -> Plan:
    """A project may bring its own launcher, and needs the headers that an MPI wrapper adds."""
    steps = [
        one if has_unknown_launcher(one) or re.search(r"\bmpi[cCf]", one) else with_compiler_first(one)
        for one in statements
    ]
    changed = ((typed, run) for typed, run in zip(statements, steps, strict=True) if typed != run)
    departures = [one for typed, run in changed for one in adapted(typed, run)]
    departures += [*found, *unknowable(steps)]
    return with_departures(with_statements(plan, {"reporter": steps}, opaque=True), departures)
