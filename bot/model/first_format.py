"""The fields of a plan and a result that the first release knows. It refuses any other: never add one."""

from typing import Any


def _fields(names: str, **nested: object) -> dict[str, Any]:
    """In the form of pydantic's `include`."""
    return dict.fromkeys(names.split(), True) | nested


def _each(names: str, **nested: object) -> dict[str, Any]:
    return {"__all__": _fields(names, **nested)}


FIRST_PLAN_FIELDS = _fields(
    "format kind kind_is_known runs_program missing notes flags scripted good bad stand_ins good_flags "
    "bad_flags bisect vendor target needs_gpu needs_assertions errors reported_ratio kernels",
    files=_each("name text"),
    downloads=_each("kind url"),
    repository=_fields("url folder commit before"),
    steps=_each("command measured"),
    plain_steps=_each("command measured"),
    crash=_fields("assertion pass_name frames"),
    complaints=_each("figure grew in_title"),
)
FIRST_RESULT_FIELDS = _fields(
    "verdict kind reason ratio interval reported_ratio first_bad persists pairs identical_code hardware "
    "repository_commit disclosures",
    runs=_each(
        "toolchain outcome role flags compiler assertions runtimes signature log",
        kernels=_each(
            "name vgprs sgprs agprs registers spills spill_bytes scratch_bytes shared_bytes occupancy "
            "code_bytes instructions mix"
        ),
    ),
    measurements=_each("name unit good bad ratio interval"),
    changes=_each("kernel figure good bad"),
    trials=_each("toolchain state"),
)
