"""From a webhook's request to a job, or to none."""

import hashlib
import hmac
import json
from typing import Any
from urllib.parse import parse_qs

from pydantic import BaseModel, Field, ValidationError

from bot.model.errors import InputError, first_problem
from bot.readers.commands.reproduce import is_command
from bot.store.inbox import Job

ISSUE_ACTIONS = {
    *("opened", "edited", "closed", "reopened", "deleted", "transferred"),
    *("labeled", "unlabeled", "assigned", "unassigned", "unlocked"),
}
_KEPT = ("action", "issue", "comment", "label", "assignee", "sender", "pull_request", "workflow_run")


class _Numbered(BaseModel):
    number: int = Field(ge=1, lt=2**63, strict=True)
    title: str


class _Identified(BaseModel):
    id: int = Field(ge=1, lt=2**63, strict=True)


class _IssueEvent(BaseModel):
    issue: _Numbered


class _CommentEvent(_IssueEvent):
    comment: _Identified


class _PullEvent(BaseModel):
    pull_request: _Numbered


class _RunEvent(BaseModel):
    workflow_run: _Identified


EVENTS: dict[str, tuple[set[str], type[BaseModel] | None]] = {
    "issues": (ISSUE_ACTIONS, _IssueEvent),
    "issue_comment": ({"created", "edited", "deleted"}, _CommentEvent),
    "pull_request": ({"closed"}, _PullEvent),
    "label": ({"created", "edited", "deleted"}, None),
    "workflow_run": ({"in_progress", "completed"}, _RunEvent),
}


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode(errors="replace"))


def job_for(event: str, delivery_id: str, payload: dict[str, Any]) -> Job | None:
    """For a delivery from our repository. None for what is none of our business. Raises InputError."""
    actions, shape = EVENTS.get(event, (set(), None))
    if str(payload.get("action")) not in actions:
        return None
    try:
        if shape:
            shape.model_validate(payload)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    number = None
    if event == "pull_request":
        if not payload["pull_request"].get("merged_at"):
            return None
        number = payload["pull_request"]["number"]
    elif event.startswith("issue"):
        if payload["issue"].get("pull_request"):
            if not (event == "issue_comment" and _has_a_command(payload)):
                return None
            event = "pull_comment"
        number = payload["issue"]["number"]
    if not (delivery_id.isascii() and delivery_id.isprintable() and 0 < len(delivery_id) <= 100):
        delivery_id = hashlib.sha256(json.dumps(payload).encode()).hexdigest()
    return Job(delivery_id, event, number, json.dumps({key: payload[key] for key in _KEPT if key in payload}))


def _has_a_command(payload: dict[str, Any]) -> bool:
    """Or may have had one before an edit."""
    return payload["action"] == "edited" or is_command(str(payload["comment"].get("body")))


def parse_payload(body: bytes) -> dict[str, Any]:
    try:
        # By content, because curl calls whatever it posts a form.
        text = parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body
        payload = json.loads(text)
    except (ValueError, KeyError, RecursionError):
        raise InputError("the body is not valid JSON") from None
    if not isinstance(payload, dict):
        raise InputError("the body is not a JSON object")
    return payload
