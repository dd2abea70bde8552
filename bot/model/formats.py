"""Plans and results as they travel between a server and its runners, which must be of one release."""

import base64
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from bot.model.errors import InputError, first_problem
from bot.model.plan import PLAN_FORMAT, Plan
from bot.model.result import Result
from bot.model.suite import KeptCase, SuitePlan, SuiteResult

# A run may end during an upgrade, so the server must still read the format before this one.
RESULT_FORMAT = 1

# GitHub allows 65,535 characters for all inputs together; the rest is for the other two.
MAX_ENCODED_CHARACTERS = 64_000
MAX_DECODED_BYTES = 4 * 1024 * 1024
MOST_CASES = 250  # in one run
# No rerun's result is larger, and no comparison's unless most of its cases have a hundred kernels.
MAX_RESULT_BYTES = 16 * 1024 * 1024


def encode_plan(plan: Plan | SuitePlan) -> str:
    """Raises InputError when the plan does not fit in a workflow's inputs."""
    # A stored plan has the format of the release that made it, and has been read into today's.
    data = to_json(plan.model_copy(update={"format": PLAN_FORMAT}))
    text = base64.b64encode(zlib.compress(data, 9)).decode()
    if len(text) > MAX_ENCODED_CHARACTERS or len(data) > MAX_DECODED_BYTES:
        raise InputError(
            f"the plan does not fit in a workflow input ({len(data):,} bytes, {len(text):,} compressed; "
            f"the limits are {MAX_DECODED_BYTES:,} and {MAX_ENCODED_CHARACTERS:,}): "
            "attach the sources to the issue as a file instead"
        )
    return text


def fitted(plan: SuitePlan) -> SuitePlan:
    """With as many of its first cases as a workflow's input holds. One that never fits is passed over."""

    def with_only(cases: Sequence[KeptCase]) -> SuitePlan:
        left_out = sorted(plan.numbers - {case.number for case in cases})
        return plan.model_copy(update={"cases": tuple(cases), "left_out": tuple(left_out)})

    small = list(islice((case for case in plan.cases if fits(with_only([case]))), MOST_CASES))
    count = bisect_left(range(len(small)), True, key=lambda last: not fits(with_only(small[: last + 1])))
    return with_only(small[:count])


def fits(plan: Plan | SuitePlan) -> bool:
    try:
        return bool(encode_plan(plan))
    except InputError:
        return False


def decode_plan(text: str) -> Plan | SuitePlan:
    """Raises InputError for a broken plan, and for one of another format."""
    try:
        fields = _as_object(_inflate(base64.b64decode(text.strip(), validate=True)))
    except (ValueError, zlib.error):
        raise InputError("the plan is not JSON that is compressed and in Base64") from None
    if isinstance(found := fields.get("format"), int) and found != PLAN_FORMAT:
        older = "runner" if found > PLAN_FORMAT else "server"
        raise InputError(
            f"the plan has format {found}, and this runner reads {PLAN_FORMAT}; upgrade the {older}"
        )
    try:
        return (SuitePlan if "cases" in fields else Plan).model_validate(fields)
    except ValidationError as error:
        raise InputError(
            f"this runner cannot read the plan ({first_problem(error)}); upgrade the runner"
        ) from None


def encode_result(result: Result | SuiteResult) -> str:
    return to_json({"format": RESULT_FORMAT, **result.model_dump(mode="json")}).decode()


def decode_result(data: bytes | str) -> Result | SuiteResult:
    """Raises InputError with the rest of a sentence about "the result"."""
    try:
        fields = _as_object(data)
        if isinstance(found := fields.get("format"), int) and found > RESULT_FORMAT:
            raise InputError(f"has a format newer than {RESULT_FORMAT}; upgrade the server")
        return (SuiteResult if "cases" in fields else Result).model_validate(fields, extra="ignore")
    except ValidationError as error:
        if all(problem["type"] == "literal_error" for problem in error.errors()):
            raise InputError(f"has an unknown value ({first_problem(error)}); upgrade the server") from None
        raise InputError(f"is corrupt ({first_problem(error)})") from None
    except ValueError:
        raise InputError("is corrupt (not a JSON object)") from None


def _inflate(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(packed, MAX_DECODED_BYTES + 1)
    if not inflater.eof or len(data) > MAX_DECODED_BYTES:
        raise InputError(f"the plan is cut short or larger than {MAX_DECODED_BYTES:,} bytes")
    return data


def _as_object(data: bytes | str) -> dict[str, Any]:
    if not isinstance(value := from_json(data), dict):
        raise ValueError("not a JSON object")
    return value
