"""One figure from a profiler or a benchmark."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Scope = Literal["application", "kernel"]


@dataclass(frozen=True)
class Measurement:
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


def summed(launches: Iterable[Measurement]) -> list[Measurement]:
    """One measurement for each kernel, from one for each launch."""
    kernels: dict[str, Measurement] = {}
    for launch in launches:
        total = kernels.get(launch.name) or replace(launch, value=0, calls=0)
        kernels[launch.name] = replace(total, value=total.value + launch.value, calls=(total.calls or 0) + 1)
    return list(kernels.values())
