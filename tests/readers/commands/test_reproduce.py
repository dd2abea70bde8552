import pytest

from bot.model.errors import InputError
from bot.model.plan import Plan
from bot.planning.runner_pools import runner_labels
from bot.readers.commands.reproduce import is_command, parse_command
from bot.settings.config import RunnerPool

POOLS = [
    RunnerPool(name="mi250", labels=("mi250",), targets=("gfx90a",)),
    RunnerPool(name="nvidia", labels=("nvidia",), targets=("sm_*",)),
    RunnerPool(name="cpu", labels=("cpu",)),
]


@pytest.mark.parametrize("body", ["/reproduce", "\r\n/Reproduce\xa0plan\r\nplease", " /reproduce good=18"])
def test_a_command_is_recognised(body):
    assert is_command(body)


@pytest.mark.parametrize("body", ["", "/reproduced", "`/reproduce`", "    /reproduce", "Try\n/reproduce"])
def test_a_mention_is_no_command(body):
    assert not is_command(body)


def test_options_may_be_quoted_as_a_phone_quotes():
    command = parse_command("/reproduce plan bisect good-flags= bad-flags=“-O3 -ffast-math” runner=cpu")
    assert (command.verb, command.runner, command.options.bisect) == ("plan", "cpu", True)
    assert (command.options.good_flags, command.options.bad_flags) == ("", "-O3 -ffast-math")


def test_a_quoted_script_is_not_the_maintainers():
    body = "/reproduce\n> ```\n> theirs\n> ```\n\n```\nmine\n```"
    assert parse_command(body).options.script == "mine\n"


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("good=", "needs a value"),
        ("bad=1 bad=2", "twice"),
        ("plan cancel", "together"),
        ('bad="1', "not closed"),
    ],
)
def test_a_typo_is_named(words, problem):
    with pytest.raises(InputError, match=problem):
        parse_command(f"/reproduce {words}")


@pytest.mark.parametrize(
    ("hardware", "label"),
    [
        ({"vendor": "amdgpu", "target": "gfx90a", "needs_gpu": True}, "mi250"),
        ({"vendor": "amdgpu", "target": "gfx942", "needs_gpu": True}, "mi250"),
        ({"vendor": "nvptx", "target": "sm_80", "needs_gpu": True}, "nvidia"),
        ({"vendor": "nvptx", "target": "sm_80"}, "cpu"),
        ({}, "cpu"),
    ],
)
def test_the_target_chooses_the_runners(hardware, label):
    assert runner_labels(Plan(hardware=hardware), POOLS) == (label,)


def test_a_maintainer_may_choose_the_runners():
    assert runner_labels(Plan(), POOLS, "nvidia") == ("nvidia",)
