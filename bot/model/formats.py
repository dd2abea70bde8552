"""Plans and results as they travel between a server and runners, which are upgraded on different days.

Both carry a `format`, and their readers ignore fields that they do not know. The first release ignores
nothing, so a plan travels as two compressed JSON objects in a row: the fields that it knows, and then the
later ones. It stops reading after the first. A plan without the second comes from its server, which
must get a result with only the fields that it knows.
"""

import base64
import zlib
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from bot.model.errors import InputError, first_problem
from bot.model.first_format import FIRST_PLAN_FIELDS, FIRST_RESULT_FIELDS
from bot.model.plan import Plan
from bot.model.result import Result

# The newest that this release knows. Only a change that an older reader must not overlook raises one.
PLAN_FORMAT = 2
RESULT_FORMAT = 1
# A runner that overlooked `Plan.recheck` would give a verdict on the old toolchain.
RECHECK_FORMAT = 2

# GitHub allows 65,535 characters for all inputs together; the rest is for the other two.
MAX_ENCODED_CHARACTERS = 64_000
MAX_DECODED_BYTES = 4 * 1024 * 1024
# No result within the bounds of its fields is larger.
MAX_RESULT_BYTES = 8 * 1024 * 1024

_UNREADABLE_PLAN = "the plan is not one that this release of the runner reads"
_UPGRADE = "upgrade the runner"


def encode_plan(plan: Plan) -> str:
    """Raises InputError when the plan does not fit in a workflow's inputs."""
    first = plan.model_dump(mode="json", include=FIRST_PLAN_FIELDS)
    fields = plan.model_dump(mode="json").items()
    later = {name: value for name, value in fields if name not in first or value != first[name]}
    parts = [to_json(first), to_json(later)]
    text, size = (
        base64.b64encode(b"".join(zlib.compress(part, 9) for part in parts)).decode(),
        sum(map(len, parts)),
    )
    if len(text) > MAX_ENCODED_CHARACTERS or size > MAX_DECODED_BYTES:
        raise InputError(
            f"the plan does not fit in a workflow input ({size:,} bytes, {len(text):,} compressed; "
            f"the limits are {MAX_DECODED_BYTES:,} and {MAX_ENCODED_CHARACTERS:,}): "
            "attach the sources to the issue as a file instead"
        )
    return text


def decode_plan(text: str) -> Plan:
    """Raises InputError for a broken plan, and for one that asks for more than this release can do."""
    first, later = _parts(text)
    fields = first | (later or {})
    if _is_newer(fields, PLAN_FORMAT):
        raise InputError(
            f"the plan has format {fields['format']}, and this runner knows {PLAN_FORMAT}; {_UPGRADE}"
        )
    try:
        return Plan.model_validate(fields, extra="ignore")
    except ValidationError as error:
        raise InputError(f"{_UNREADABLE_PLAN} ({first_problem(error)}); {_UPGRADE}") from None


def encode_result(result: Result, answering: str | None = None) -> str:
    """`answering` is the encoded plan, which tells what its server can read."""
    if answering is not None and _may_be_from_the_first_release(answering):
        return result.model_dump_json(include=FIRST_RESULT_FIELDS)
    return to_json({"format": RESULT_FORMAT, **result.model_dump(mode="json")}).decode()


def decode_result(data: bytes | str) -> Result:
    """Raises InputError with the rest of a sentence about "the result"."""
    try:
        fields = _as_object(data)
        if _is_newer(fields, RESULT_FORMAT):
            raise InputError(f"has a format newer than {RESULT_FORMAT}; upgrade the server")
        result = Result.model_validate(fields, extra="ignore")
    except ValidationError as error:
        if all(problem["type"] == "literal_error" for problem in error.errors()):
            raise InputError(f"has an unknown value ({first_problem(error)}); upgrade the server") from None
        raise InputError(f"is corrupt ({first_problem(error)})") from None
    except ValueError:
        raise InputError("is corrupt (not a JSON object)") from None
    # A runner of the first release names no remedy.
    if result.reason.startswith(_UNREADABLE_PLAN) and _UPGRADE not in result.reason:
        return result.model_copy(update={"reason": f"{result.reason}; {_UPGRADE}"})
    return result


def _may_be_from_the_first_release(text: str) -> bool:
    try:
        first, later = _parts(text)
    except InputError:
        return True
    return later is None and first.keys() <= FIRST_PLAN_FIELDS.keys() and not _is_newer(first, 1)


def _is_newer(fields: dict[str, Any], known: int) -> bool:
    return isinstance(fields.get("format"), int) and fields["format"] > known


def _parts(text: str) -> tuple[dict[str, Any], dict[str, Any] | None]:
    try:
        first, rest = _inflate(base64.b64decode(text.strip(), validate=True))
        return first, _inflate(rest)[0] if rest else None
    except (ValueError, zlib.error):
        raise InputError("the plan is not JSON that is compressed and in Base64") from None


def _inflate(packed: bytes) -> tuple[dict[str, Any], bytes]:
    """The first object, and the bytes after it."""
    inflater = zlib.decompressobj()
    data = inflater.decompress(packed, MAX_DECODED_BYTES + 1)
    if not inflater.eof or len(data) > MAX_DECODED_BYTES:
        raise InputError(f"the plan is cut short or larger than {MAX_DECODED_BYTES:,} bytes")
    return _as_object(data), inflater.unused_data


def _as_object(data: bytes | str) -> dict[str, Any]:
    if not isinstance(value := from_json(data), dict):
        raise ValueError("not a JSON object")
    return value
