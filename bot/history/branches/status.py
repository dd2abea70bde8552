"""Computes each branch's status from the lineages of a culprit and its fixes. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.history.branches.lineage import Effect, Lineage
from bot.model.affected_builds import State
from bot.model.branch import BranchCommit
from bot.model.culprit_history import BranchState, BranchStatus, CulpritHistory


@dataclass(frozen=True)
class BranchView:
    """All that a branch holds: the main branch up to `fork`, and then its own commits."""

    name: str
    main: str
    fork: int | None = None  # a position on the main branch; None for the main branch itself
    is_open: bool = True

    def commits(self, lineage: Lineage) -> list[BranchCommit]:
        inherited = lineage.on(self.main)
        if self.fork is None:
            return inherited
        return [one for one in inherited if one.position <= self.fork] + lineage.on(self.name)

    def effect(self, lineage: Lineage) -> Effect | None:
        commits = self.commits(lineage)
        return lineage.effects[commits[-1]] if commits else None


@dataclass(frozen=True)
class Remedies:
    """What the tracker says was done about an issue."""

    fixes: Sequence[Lineage] = ()
    doubted: Sequence[Lineage] = ()  # fixes after which the issue was reopened
    revert_is_the_fix: bool = False
    has_unlocated_fix: bool = False
    is_closed: bool = False
    is_dismissed: bool = False  # closed as not planned, or as a duplicate


def with_rerun(
    history: CulpritHistory, remedies: Remedies, views: Sequence[BranchView], answers: Mapping[str, State]
) -> CulpritHistory:
    """`answers` are by branch. They win where the commits say otherwise, or nothing."""
    main, states = views[0], {state.branch: state for state in history.branches}
    holding = [fix for fix in remedies.fixes if main.effect(fix) == "applies"]
    for view in views[1:]:
        state, answer = states.get(view.name), answers.get(view.name)
        is_unaffected = state.standing == "unaffected" if state else history.culprit is None
        # A culprit that the branch took later may have come after the release that was tried.
        if answer == "absent" and state and state.standing in ("affected", "relanded") and not state.by:
            states[view.name] = BranchState(
                branch=view.name, standing="unaffected", is_open=view.is_open, by_rerun=True
            )
        elif answer == "shows" and is_unaffected and (shown := _shown_on(view, main, remedies, holding)):
            states[view.name] = shown
    fixes = history.fixes or tuple(main.commits(fix)[-1].landing for fix in holding)
    branches = tuple(states[view.name] for view in views if view.name in states)
    return history.model_copy(update={"branches": branches, "fixes": fixes})


def _shown_on(
    view: BranchView, main: BranchView, remedies: Remedies, holding: Sequence[Lineage]
) -> BranchState | None:
    """The state of a release branch on which a rerun found the problem."""
    if remedies.has_unlocated_fix or any(view.effect(fix) == "unclear" for fix in remedies.fixes):
        return None
    state = BranchState(branch=view.name, standing="affected", is_open=view.is_open, by_rerun=True)
    missing = [main.commits(fix)[-1] for fix in holding if view.effect(fix) != "applies"]
    own = [fix for fix in remedies.fixes if view.effect(fix) == "applies" and fix.on(view.name)]
    if own and (not missing or any(fix.origin.branch == view.name for fix in own)):
        return state.model_copy(update={"standing": "fixed", "by": view.commits(own[-1])[-1].landing})
    missing.sort(key=lambda commit: commit.position)
    is_wanted = view.is_open and not remedies.is_dismissed
    return state.model_copy(update={"lacks": tuple(one.landing for one in missing if is_wanted)})


def history_of(
    number: int, culprit: Lineage, remedies: Remedies, views: Sequence[BranchView], *, is_seen_whole: bool
) -> CulpritHistory:
    """`views` begins with the main branch. `is_seen_whole`: every commit since the culprit is on record."""
    main = views[0]
    revert, reland = culprit.revert_and_reland()
    holding = [fix for fix in remedies.fixes if main.effect(fix) == "applies"]
    undone = [
        main.commits(fix)[-1] for fix in (*remedies.fixes, *remedies.doubted) if main.effect(fix) == "undoes"
    ]
    # A remedy shows that the culprit was still there. Without one, a closed issue may have a fix that
    # nobody named, and an old culprit a revert from before the record.
    has_remedy = bool(remedies.fixes or undone or remedies.revert_is_the_fix or (revert and not reland))
    # An issue is reopened as often to have its fix backported as because the fix failed.
    has_doubted_fix = not holding and any(main.effect(fix) == "applies" for fix in remedies.doubted)
    is_settled = not (remedies.has_unlocated_fix or has_doubted_fix) and (
        has_remedy or (is_seen_whole and not remedies.is_closed)
    )
    standings = []
    for view in views if culprit.origin.branch == main.name else _own_view(culprit, views):
        standing, by = _status(view, culprit, remedies.fixes, holding)
        is_unfixed = standing in ("affected", "relanded")
        if standing is None or (is_unfixed and not is_settled):
            continue
        wants_backport = is_unfixed and view is not main and view.is_open and not remedies.is_dismissed
        lacks = _lacks(view, main, culprit, remedies, holding) if wants_backport else []
        standings.append(
            BranchState(
                branch=view.name,
                standing=standing,
                by=by.landing if by and by.branch == view.name else None,
                is_open=view.is_open,
                lacks=tuple(commit.landing for commit in lacks),
            )
        )
    return CulpritHistory(
        number=number,
        culprit=culprit.origin.landing,
        cherry_picks=tuple(
            one.landing
            for one, effect in culprit.effects.items()
            if effect == "applies" and one.branch != culprit.origin.branch and len(one.picked_from) <= 1
        ),
        reverted_by=revert.landing if revert else None,
        relanded_by=reland.landing if reland else None,
        fixes=tuple(main.commits(fix)[-1].landing for fix in holding),
        fix_reverted_by=undone[-1].landing if undone and not holding else None,
        branches=tuple(standings),
    )


def _own_view(culprit: Lineage, views: Sequence[BranchView]) -> list[BranchView]:
    """A release branch's commit may have come from the main branch without saying so."""
    return [view for view in views if view.name == culprit.origin.branch]


def _status(
    view: BranchView, culprit: Lineage, fixes: Sequence[Lineage], holding: Sequence[Lineage]
) -> tuple[BranchStatus | None, BranchCommit | None]:
    commits = view.commits(culprit)
    effects = [culprit.effects[commit] for commit in commits]
    if not effects or (effects[-1] == "undoes" and "applies" not in effects):
        return "unaffected", None
    if effects[-1] == "undoes":
        return "reverted", commits[-1]
    applied = [fix for fix in fixes if view.effect(fix) == "applies"]
    has_its_own = any(fix.origin.branch != view.main for fix in applied)
    if has_its_own or (applied and all(fix in applied for fix in holding)):
        return "fixed", view.commits(applied[-1])[-1]
    if effects[-1] == "unclear" or any(view.effect(fix) == "unclear" for fix in _not_relands(fixes, culprit)):
        return None, None
    return "relanded" if "undoes" in effects[effects.index("applies") :] else "affected", commits[-1]


def _lacks(
    view: BranchView, main: BranchView, culprit: Lineage, remedies: Remedies, holding: Sequence[Lineage]
) -> list[BranchCommit]:
    if pickable := _not_relands(holding, culprit):
        missing = [main.commits(fix)[-1] for fix in pickable if view.effect(fix) != "applies"]
        return sorted(missing, key=lambda commit: commit.position)
    # After a reland, the revert may have been for something other than this issue.
    if main.effect(culprit) != "undoes" and not (remedies.revert_is_the_fix or holding):
        return []
    held = view.commits(culprit)[-1]
    version = next(
        (one for one in main.commits(culprit) if any(map(one.is_called, (held.sha, *held.picked_from)))),
        culprit.origin,
    )
    later = [one for one in main.commits(culprit) if one.position > version.position]
    return [one for one in later if culprit.effects[one] == "undoes"][:1]


def _not_relands(fixes: Sequence[Lineage], culprit: Lineage) -> list[Lineage]:
    """A mended reland can be the fix, but a branch that still has the culprit needs the revert."""
    return [fix for fix in fixes if culprit.effects.get(fix.origin) != "applies"]
