"""The bot's requests and the fake's answers, checked against GitHub's OpenAPI description."""

import json
import re
from collections import Counter

import pytest
from openapi_core import Config, OpenAPI
from openapi_core.templating.paths.exceptions import PathError
from openapi_core.testing import MockRequest, MockResponse

from tests.support.cli import run_cli
from tests.support.harness import BODY, TITLE
from tests.support.needs import shared

STEPS = "\n\n```c\nint main(void) { return 0; }\n```\n"
# Not in the trimmed description: the file host, GraphQL, and three listings.
UNDESCRIBED = "^/graphql|^/blobs/|/issues/comments$|/commits$|/pulls$|/matching-refs/"
RESULT = json.dumps({"verdict": "reproduced", "kind": "slowdown", "reason": "slower"})


def without_required(schema):
    """The fake answers with only the fields that the bot reads."""
    if isinstance(schema, list):
        return [without_required(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        "anyOf" if key == "oneOf" else key: without_required(value)
        for key, value in schema.items()
        if not (key == "required" and isinstance(value, list))
    }


def use_every_route(bot, github):
    good, pull = github.commit("First"), github.merge_pull("Second")
    culprit = github.pulls[pull]["merge_commit_sha"]
    number = bot.triaged(TITLE, f"{BODY} I bisected it to {culprit}, from PR #{pull}.{STEPS}")
    bot.triaged(TITLE, f"{BODY}\n\ngood: {good}\nbad: {github.commit('Third')}")
    github.fail("POST .*/dispatches", "lost")
    for text in ("/reproduce", "/reproduce cancel", "/reproduce"):
        github.comment(number, text, by="maintainer")
        bot.settle()
    github.finish_run(max(github.runs), result=RESULT)
    github.close_issue(number, commit=good)
    bot.run("catch_up")
    github.commit("Backport", branch="release/19.x")
    bot.run("follow_branches")
    run_cli("sync")
    run_cli("doctor")


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_requests_and_answers_are_as_github_describes_them(bot, github):
    description = json.loads(shared("github/openapi-trimmed.json").read_text())
    strict, loose = (
        OpenAPI.from_dict(spec, Config(spec_validator_cls=None))
        for spec in (description, without_required(description))
    )
    use_every_route(bot, github)

    checked, undescribed = Counter(), set()
    for one in github.requests:
        if one.status >= 500 or re.search(UNDESCRIBED, one.path):
            continue
        # `created` is typed as a date, and documented to take a search's range.
        query = {name: value.removeprefix(">=") for name, value in one.query.items()}
        request = MockRequest(
            "https://api.github.com", one.verb.lower(), one.path, args=query, data=one.body or None
        )
        try:
            strict.validate_request(request)
        except PathError:
            undescribed.add(f"{one.verb} {one.path}")
            continue
        if one.status != 302:
            loose.validate_response(request, MockResponse(one.answer, one.status))
        checked[one.verb] += 1
    assert set(checked) == {"GET", "POST", "PATCH"}
    assert undescribed == set()
