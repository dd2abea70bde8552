"""Which self-hosted runners get a plan."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from bot.model.errors import InputError
from bot.model.plan import Plan
from bot.settings.config import RunnerPool

_TARGET_PREFIX = {"amdgpu": "gfx", "nvptx": "sm_"}


def runner_labels(plan: Plan, pools: Sequence[RunnerPool], asked: str | None = None) -> tuple[str, ...]:
    """The target's own pool, else one of its vendor, else one without a GPU, which compares device code."""
    if asked:
        for pool in pools:
            if pool.name == asked:
                return pool.labels
        raise InputError(
            f"no runner is named {asked}; there are: {', '.join(pool.name for pool in pools) or 'none'}"
        )
    if not pools:
        return ("self-hosted", plan.target) if plan.needs_gpu and plan.target else ("self-hosted",)
    return max(pools, key=lambda pool: _fit(plan, pool)).labels


def labels_of_any_runner(pools: Sequence[RunnerPool]) -> tuple[str, ...]:
    """A pool without a GPU, else the labels that all pools share."""
    if plain := next((pool for pool in pools if not pool.targets), None):
        return plain.labels
    shared = [
        label for pool in pools[:1] for label in pool.labels if all(label in one.labels for one in pools)
    ]
    return tuple(shared) if shared and len(pools) > 1 else ("self-hosted",)


def _fit(plan: Plan, pool: RunnerPool) -> int:
    if plan.needs_gpu and plan.target and any(fnmatchcase(plan.target, pattern) for pattern in pool.targets):
        return 3
    if (
        plan.needs_gpu
        and plan.vendor
        and any(name.startswith(_TARGET_PREFIX[plan.vendor]) for name in pool.targets)
    ):
        return 2
    return 0 if pool.targets else 1
