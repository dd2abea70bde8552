"""Putting statements into a plan, with what they measure and the GPU that they compile for."""

import re
from collections.abc import Sequence

from bot.llvm.processors import first_target, vendor_of
from bot.model.plan import Plan, Step, Vendor
from bot.planning.recipes.statements import purpose_of

_AMD = re.compile(r"amdgcn|amdgpu_kernel|\bhipcc\b|-x ?hip\b|\.hip\b")
_NVIDIA = re.compile(r"nvptx|-x ?cuda\b|\.cu\b")
# These profilers write their figures to a file.
_PROFILE_FILES = {
    r"\brocprof .*--stats": "cat results.stats.csv",
    r"\brocprofv3 .*--stats": r"find . -name '*kernel_stats.csv' -exec cat {} \; -delete",
}


def with_statements(plan: Plan, statements: Sequence[str], *, opaque: bool = False) -> Plan:
    """The statements decide the GPU. `opaque` ones, such as `make`, leave the report's own word standing."""
    if plan.kind != "slowdown":
        steps = [Step(command=one, measured=purpose_of(one) == "program") for one in statements]
    else:
        steps = _timed_run(statements) if plan.runs_program else _timed_compilation(statements)
    commands = "\n".join([*statements, *plan.bad_flags])
    ir = "\n".join(file.text for file in plan.files if file.name.endswith((".ll", ".mir")))
    target = first_target([commands, ir])
    vendor = vendor_of(target) if target else _vendor_named(f"{commands}\n{ir}")
    if plan.target and not target:
        inherits = "offload-arch" in commands or (opaque and "-fopenmp-targets=" not in commands)
        vendor = vendor or (vendor_of(plan.target) if inherits else None)
        target = plan.target if vendor == vendor_of(plan.target) else None
    runs = plan.runs_program and (plan.kind == "slowdown" or any(step.measured for step in steps))
    return plan.model_copy(
        update={"steps": tuple(steps), "vendor": vendor, "target": target, "needs_gpu": bool(vendor) and runs}
    )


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
    run = "\n".join(statements[first:])
    printing = [cat for use, cat in _PROFILE_FILES.items() if re.search(use, run) and "stats.csv" not in run]
    return [Step(command=one, measured=at >= first) for at, one in enumerate([*statements, *printing])]
