"""What `/reproduce` on a pull request compares: its merge base and the head that the maintainer saw."""

from datetime import datetime

from bot.github.client import Json, Repository
from bot.github.commits import compare
from bot.jobs.comparisons.approval import may_run
from bot.jobs.reruns.approval import CommandRequest, RefusalError
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import InputError
from bot.model.formats import fitted
from bot.model.rerun_options import Options
from bot.model.suite import PullRequest, SuitePlan
from bot.readers.commands.reproduce import Command
from bot.readers.commit_messages import read_commit
from bot.store.cases import kept_histories
from bot.store.kept_cases import kept_cases

_MOST_CLAIMS = 10


def plan_for_a_pull_request(
    services: Services, repository: Repository, number: int, command: Command, request: CommandRequest
) -> SuitePlan:
    if command.verb == "recheck" or command.options != Options(bad=command.options.bad):
        raise InputError("on a pull request, the only options are runner= and bad=, which names its head")
    pull = repository.get(f"/pulls/{number}")
    head = _approved_head(pull, command.options.bad, request.written_at)
    # Only reviewed code may be a merge base, since it is built in the tree that lasts.
    main, into = services.settings.config.branches.main, pull["base"]["ref"]
    is_stacked = into != main and not into.startswith("release/")
    if not (shared := compare(repository, main if is_stacked else into, head, 1)):
        raise RefusalError("GitHub finds no merge base for this pull request")
    message = f"{pull['title']}\n\n{pull.get('body') or ''}"
    claims = read_commit(head, message, now(), repository.name).closes[:_MOST_CLAIMS]
    with services.engine.connect() as connection:
        cases = kept_cases(connection)
    cases.sort(key=lambda case: (case.number not in claims, len(case.plan.model_dump_json())))
    pinned = PullRequest(
        base=shared["merge_base_commit"]["sha"], head=head, claims=claims, is_stacked=is_stacked
    )
    plan = fitted(SuitePlan(cases=tuple(cases), pull=pinned))
    with services.engine.connect() as connection:
        histories = kept_histories(connection, [case.id for case in plan.cases])
    standing = {one.case.id for one in histories if may_run(services, repository, one.case)}
    plan = plan.model_copy(update={"cases": tuple(case for case in plan.cases if case.id in standing)})
    if not plan.cases:
        raise RefusalError("there is no case to try; one is kept when /reproduce has reproduced an issue")
    return plan


def _approved_head(pull: Json, named: str | None, written_at: datetime) -> str:
    """GitHub does not say which head a comment was written on, so no push may have come since."""
    head, source = pull["head"]["sha"], pull["head"].get("repo") or {}
    if named:
        if named != head:
            raise RefusalError(f"bad= must be the full hash of the pull request's head, which is {head}")
        return str(head)
    # Times are in whole seconds, so a push in the command's own second counts as after it.
    is_settled = source.get("pushed_at") and datetime.fromisoformat(source["pushed_at"]) < written_at
    # Others push to the repository itself all day, and only committers can.
    is_ours = source.get("id") == pull["base"]["repo"]["id"]
    if not (is_settled or (is_ours and datetime.fromisoformat(pull["updated_at"]) <= written_at)):
        raise RefusalError(
            "the pull request may have had a push since the command; look at its head again, "
            f"then comment /reproduce bad={head}"
        )
    return str(head)
