"""Which self-hosted runners get a plan."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from bot.model.errors import InputError
from bot.model.plan import Hardware, Plan
from bot.settings.config import RunnerPool

_PREFIXES = {"amdgpu": "gfx", "nvptx": "sm_"}


def runner_labels(plan: Plan, pools: Sequence[RunnerPool], asked: str | None = None) -> tuple[str, ...]:
    """The target's own pool, else one of its vendor, else one without a GPU, which compares device code."""
    if asked:
        for pool in pools:
            if pool.name == asked:
                return pool.labels
        raise InputError(
            f"no runner is named {asked}; there are: {', '.join(pool.name for pool in pools) or 'none'}"
        )
    gpu = plan.hardware
    if not pools:
        return ("self-hosted", gpu.target) if gpu.needs_gpu and gpu.target else ("self-hosted",)
    return max(pools, key=lambda pool: _fit(gpu, pool)).labels


def labels_of_any_runner(pools: Sequence[RunnerPool]) -> tuple[str, ...]:
    """A pool without a GPU, else the labels that all pools share."""
    if plain := next((pool for pool in pools if not pool.targets), None):
        return plain.labels
    shared = [
        label for pool in pools[:1] for label in pool.labels if all(label in one.labels for one in pools)
    ]
    return tuple(shared) if shared and len(pools) > 1 else ("self-hosted",)


def _fit(gpu: Hardware, pool: RunnerPool) -> int:
    if gpu.needs_gpu and gpu.target and any(fnmatchcase(gpu.target, pattern) for pattern in pool.targets):
        return 3
    if gpu.needs_gpu and gpu.vendor and any(name.startswith(_PREFIXES[gpu.vendor]) for name in pool.targets):
        return 2
    return 0 if pool.targets else 1
