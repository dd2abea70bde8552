"""From statements to a plan's attempts, with what they measure and the GPU that they compile for."""

import re
from collections.abc import Mapping, Sequence

from bot.llvm.processors import first_target, vendor_of
from bot.model.expectation import Expectation
from bot.model.plan import Attempt, Origin, Plan, Step, Vendor
from bot.planning.recipes.profilers import with_figures_printed
from bot.planning.recipes.statements import purpose_of

_AMD = re.compile(r"amdgcn|amdgpu_kernel|\bhipcc\b|-x ?hip\b|\.hip\b")
_NVIDIA = re.compile(r"nvptx|-x ?cuda\b|\.cu\b")


def with_statements(plan: Plan, versions: Mapping[Origin, Sequence[str]], *, opaque: bool = False) -> Plan:
    """Makes an attempt of each version that differs from those before it.

    The last version decides the GPU. `opaque` statements, such as `make`, leave the reported GPU standing.
    """
    attempts: list[Attempt] = []
    for origin, statements in versions.items():
        steps = tuple(_steps(statements, plan.expect))
        if all(steps != earlier.steps for earlier in attempts):
            attempts.append(Attempt(origin=origin, steps=steps, expect=plan.expect))
    commands = "\n".join([*list(versions.values())[-1], *plan.builds.bad_flags])
    ir = "\n".join(file.text for file in plan.sources.files if file.name.endswith((".ll", ".mir")))
    target, reported = first_target([commands, ir]), plan.hardware.target
    vendor = vendor_of(target) if target else _vendor_named(f"{commands}\n{ir}")
    if reported and not target:
        inherits = "offload-arch" in commands or (opaque and "-fopenmp-targets=" not in commands)
        vendor = vendor or (vendor_of(reported) if inherits else None)
        target = reported if vendor == vendor_of(reported) else None
    measures = plan.expect.kind == "slowdown" or any(step.measured for step in attempts[-1].steps)
    needs_gpu = bool(vendor) and plan.expect.runs_program and measures
    return plan.with_attempts(*attempts).changed(
        "hardware", vendor=vendor, target=target, needs_gpu=needs_gpu
    )


def _steps(statements: Sequence[str], expect: Expectation) -> list[Step]:
    if expect.kind != "slowdown":
        return [Step(command=one, measured=purpose_of(one) == "program") for one in statements]
    return _timed_run(statements) if expect.runs_program else _timed_compilation(statements)


def _vendor_named(text: str) -> Vendor | None:
    return "amdgpu" if _AMD.search(text) else "nvptx" if _NVIDIA.search(text) else None


def _last_build(statements: Sequence[str]) -> int:
    return max((at for at, one in enumerate(statements) if purpose_of(one) in ("tool", "build")), default=-1)


def _timed_compilation(statements: Sequence[str]) -> list[Step]:
    last = _last_build(statements)
    return [Step(command=one, measured=at == last) for at, one in enumerate(statements[: last + 1])]


def _timed_run(statements: Sequence[str]) -> list[Step]:
    """Everything from the first program after the last build is timed as one."""
    later = range(_last_build(statements) + 1, len(statements))
    first = next((at for at in later if purpose_of(statements[at]) == "program"), len(statements))
    steps = [*statements[:first], *with_figures_printed(statements[first:])]
    return [Step(command=one, measured=at >= first) for at, one in enumerate(steps)]
