"""The syntax of `/triage`. What a correction does to the facts is in tests/extract/cases/replies.toml."""

import pytest

from bot.readers.commands.triage import CorrectionError, parse_correction


@pytest.mark.parametrize(
    ("argument", "field", "value"),
    [
        ("culprit=A1B2C3D4E5F6", "sha", "a1b2c3d4e5f6"),
        ("culprit=https://github.com/llvm/llvm-project/commit/a1b2c3d4e5f6", "sha", "a1b2c3d4e5f6"),
        ("culprit = `a1b2c3d`", "sha", "a1b2c3d"),
        ("culprit=#93526", "pull", 93526),
        ("culprit=https://github.com/llvm/llvm-project/pull/93526", "pull", 93526),
        ("good=llvmorg-18.1.8", "release", "18"),
        ("BAD=19.x", "release", "19"),
        ("slowdown=30%", "ratio", 1.3),
        ("slowdown=1,5x", "ratio", 1.5),
    ],
)
def test_each_spelling_of_a_value(argument, field, value):
    [setting] = parse_correction(f"Thanks.\r\n/triage {argument}\r\n")
    assert getattr(setting, field) == value


@pytest.mark.parametrize(
    "body",
    [
        "Try `/triage good=18`.",
        "> /triage good=18",
        "```\n/triage good=18\n```",
        "    /triage good=18",
        "<!--\n/triage good=18\n-->",
        "/triaged good=18",
    ],
)
def test_a_quoted_or_hidden_command_is_none(body):
    assert parse_correction(body) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("owner=@someone", "Each argument must be"),
        ("good=18 please", "Each argument must be"),
        ("culprit=@someone", "a commit or a pull request"),
        ("good=#93526", "a commit or a release"),
        ("slowdown=0", "above zero"),
        ("slowdown=nan", "above zero"),
    ],
)
def test_a_malformed_command_names_the_cause_and_quotes_nothing(arguments, cause):
    with pytest.raises(CorrectionError, match=cause) as error:
        parse_correction(f"/triage {arguments}")
    assert "someone" not in str(error.value)
