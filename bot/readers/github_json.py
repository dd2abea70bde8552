"""Reports from GitHub's JSON: the REST and GraphQL APIs, webhook payloads and `gh … --json`."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from bot.model.clock import as_utc
from bot.model.report import MAX_TEXT_CHARACTERS, Comment, Report, State

# The start of the bot's comments. With a personal token, only this tells them from its owner's.
OWN_COMMENT_PREFIX = "<!--IGNORE-->\n<!-- llvm-triage"
MAINTAINER_ASSOCIATIONS = ("OWNER", "MEMBER", "COLLABORATOR")

_NO_DATE = "0001-01-01T00:00:00Z"  # as `gh search` prints it
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ISSUE_KEYS = {"body", "bodyText", "number", "labels", "state", "url", "comments", "author", "createdAt"}
_ISSUE_KEYS |= {"kind", "files", "user", "assignees", "created_at", "html_url"}
_LIST_KEYS = {"items", "nodes", "edges", "issues", "pullRequests"}
_TRACKER = re.compile(r"([\w-]{1,40}/[\w.-]{1,100})/(?:issues|pulls?)/\d+$", re.ASCII)
_STATES: dict[str, State] = {"open": "open", "closed": "closed", "merged": "closed"}


def _storable(text: object) -> object:
    if not isinstance(text, str):
        return text
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return _UNSTORABLE.sub("\ufffd", text)


def _name(value: object) -> object:
    """Labels, people and files come as names or as objects."""
    if isinstance(value, Mapping):
        return next((value[key] for key in ("login", "filename", "path", "name") if key in value), "")
    return value


def _listed(value: object) -> object:
    """A list also comes as a count (REST), as a connection (GraphQL) or with commas (mail)."""
    if isinstance(value, Mapping) and value.keys() & {"nodes", "edges", "totalCount"}:
        nodes = value.get("nodes") or value.get("edges") or []
        if isinstance(nodes, list):
            return [one.get("node", one) for one in nodes if isinstance(one, Mapping)]
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return [] if isinstance(value, int) else value


def _in_utc(moment: datetime) -> datetime:
    try:
        return as_utc(moment)
    except OverflowError:
        raise ValueError("date out of range") from None


def _either(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


Text = Annotated[str, BeforeValidator(_storable)]
NameOrObject = Annotated[Text, BeforeValidator(_name)]
Names = Annotated[list[NameOrObject], BeforeValidator(_listed)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Number = Annotated[int, Field(ge=1, lt=2**63)]


class _Authored(BaseModel):
    body: Text = Field("", validation_alias=AliasChoices("body", "bodyText"))
    author: NameOrObject | None = _either("user", "author")
    created_at: Moment | None = _either("created_at", "createdAt")
    updated_at: Moment | None = _either("updated_at", "updatedAt")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            raise ValueError("expected a JSON object")
        return {key: value for key, value in data.items() if value not in (None, _NO_DATE)}


class _Comment(_Authored):
    id: Number | str | None = _either("databaseId", "id")
    association: str | None = _either("author_association", "authorAssociation")


class _Issue(_Authored):
    title: Text
    number: Number | None = None
    state: str = ""
    state_reason: Text | None = _either("state_reason", "stateReason")
    labels: Names | None = None
    assignees: Names = []
    files: Names = []
    comments: Annotated[list[dict[str, Any]], BeforeValidator(_listed)] = []
    closed_at: Moment | None = _either("closed_at", "closedAt")
    merged_at: Moment | None = _either("merged_at", "mergedAt")


def is_bot(user: object) -> bool:
    return isinstance(user, Mapping) and (
        "Bot" in (user.get("type"), user.get("__typename"))
        or user.get("is_bot") is True
        or str(user.get("login")).endswith("[bot]")
    )


def is_own_text(body: str) -> bool:
    return body.replace("\r\n", "\n").startswith(OWN_COMMENT_PREFIX)


def is_hidden(comment: Mapping[str, Any]) -> bool:
    """REST gives an object with the reason, and `gh` a flag."""
    return comment.get("minimized") not in (None, False) or comment.get("isMinimized") is True


def issues_in(data: object, form: str = "JSON") -> Iterator[object]:
    """The issues and pull requests in a response of any shape, and a ValueError for what is none."""
    if not isinstance(data, Mapping):
        yield ValueError(f"expected a {form} object")
    elif "title" not in data and (problem := data.get("message") or data.get("errors")):
        first = problem[0] if isinstance(problem, list) else problem
        cause = first.get("message") if isinstance(first, Mapping) else first
        yield ValueError(f"an API's error message: {cause!r:.200}")
        yield from _nested_issues(data.get("data"))
    elif data.keys() & {"issue", "pull_request"} or data.keys() == {"title"}:
        yield data
    elif found := list(_nested_issues(data)):
        yield from found
    else:
        yield ValueError(f"{form} with no issue or pull request in it (its keys are {list(data)[:5]!r:.200})")


def _nested_issues(data: object, is_pull: bool = False) -> Iterator[object]:
    """A milestone or a project has a title too, but holds a list of issues. A project's item holds one."""
    if isinstance(data, list):
        yield from (issue for item in data for issue in _nested_issues(item, is_pull))
    elif isinstance(data, Mapping):
        is_holder = data.keys() & _LIST_KEYS or isinstance(data.get("content"), Mapping)
        if not is_holder and data.keys() & (_ISSUE_KEYS if "title" in data else {"body"}):
            yield {"kind": "pull", **data} if is_pull else data
            return
        for key, value in data.items():
            yield from _nested_issues(value, is_pull or key in ("pullRequest", "pullRequests"))


def report_from_json(data: object) -> Report:
    """Raises pydantic's ValidationError when `data` is no report."""
    fields = _unwrap(data) if isinstance(data, Mapping) else data
    issue = _Issue.model_validate(fields)
    replies = (comment_from_json(reply, position) for position, reply in enumerate(issue.comments, 1))
    return Report(
        number=issue.number,
        kind="pull" if isinstance(fields, Mapping) and _is_pull(fields) else "issue",
        title=issue.title,
        body=issue.body,
        author=issue.author or "",
        state=_STATES.get(issue.state.lower()),
        state_reason=issue.state_reason.lower() if issue.state_reason else None,
        labels=None if issue.labels is None else tuple(issue.labels),
        assignees=tuple(issue.assignees),
        paths=tuple(issue.files),
        comments=tuple(reply for reply in replies if reply),
        created_at=issue.created_at,
        updated_at=issue.updated_at,
        closed_at=issue.closed_at,
        merged_at=issue.merged_at,
    )


def report_from_file(data: object) -> Report:
    """Unlike what GitHub sends, a file may be of any tracker, and its replies cannot be fetched."""
    report, fields = report_from_json(data), _unwrap(data) if isinstance(data, Mapping) else {}
    repository, count = fields.get("repo") or fields.get("repository"), fields.get("comments")
    if isinstance(repository, Mapping):
        repository = repository.get("full_name") or repository.get("nameWithOwner")
    address = fields.get("html_url") or fields.get("url") or f"{repository}/issues/1"
    tracker = _TRACKER.search(str(address)[-300:])
    lacks_replies = isinstance(count, int) and count > 0
    return report.model_copy(update={"tracker": tracker and tracker[1], "lacks_replies": lacks_replies})


def comment_from_json(data: Mapping[str, Any], position: int = 1) -> Comment | None:
    """None for a hidden comment, and one by a bot. `position` stands in for a missing numeric id."""
    comment = _Comment.model_validate(data)
    if is_bot(data.get("user") or data.get("author")) or is_own_text(comment.body) or is_hidden(data):
        return None
    return Comment(
        id=comment.id if isinstance(comment.id, int) else position,
        author=comment.author or "",
        body=comment.body,
        maintainer=comment.association in MAINTAINER_ASSOCIATIONS,
        created_at=comment.created_at,
        updated_at=comment.updated_at,
    )


def _unwrap(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """The issue or pull request inside a webhook payload, with a listed pull request's date of merge."""
    issue, pull = data.get("issue"), data.get("pull_request")
    if "title" not in data and isinstance(issue, Mapping):
        replies = {"comments": [data["comment"]]} if "comment" in data else {}
        return _with_merge_date({**issue, **replies})
    if "title" not in data and isinstance(pull, Mapping):
        return {**_with_merge_date(pull), "kind": "pull"}
    return _with_merge_date(data)


def _with_merge_date(issue: Mapping[str, Any]) -> Mapping[str, Any]:
    pull = issue.get("pull_request")
    return {"merged_at": pull.get("merged_at"), **issue} if isinstance(pull, Mapping) else issue


def _is_pull(fields: Mapping[str, Any]) -> bool:
    keys = ("pull_request", "head", "headRefName", "files", "merged_at", "mergedAt")
    address = str(fields.get("html_url") or fields.get("url"))
    return (
        fields.get("kind") == "pull"
        or fields.get("__typename") == "PullRequest"
        or fields.get("isPullRequest") is True
        or "/pull/" in address
        or any(fields.get(key) is not None for key in keys)
    )
