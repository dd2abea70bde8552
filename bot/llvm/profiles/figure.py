"""One figure from a profiler or a benchmark."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.model.facts import Scope


@dataclass(frozen=True)
class ProfileFigure:
    """A tool always gives the same `unit`, whichever it printed, so two runs compare directly."""

    name: str  # as written
    value: float  # for a profiled kernel, the total over its calls
    unit: str
    scope: Scope
    tool: str
    line: int  # where it was read, counting from 0
    higher_is_better: bool = False
    calls: int | None = None

    @property
    def cost(self) -> float:
        """Grows when things get worse, for times and throughputs alike."""
        return 1 / self.value if self.higher_is_better else self.value


def summed(launches: Iterable[ProfileFigure]) -> list[ProfileFigure]:
    """One measurement for each kernel, from one for each launch."""
    kernels: dict[str, ProfileFigure] = {}
    for launch in launches:
        total = kernels.get(launch.name) or replace(launch, value=0, calls=0)
        kernels[launch.name] = replace(total, value=total.value + launch.value, calls=(total.calls or 0) + 1)
    return list(kernels.values())
