"""What runs is what `/reproduce plan` showed."""

import pytest

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

TITLE = "[OpenMP] Clang 19 crashes"
BODY = (
    "Clang 19 crashes on this with `-O1`, and Clang 18 does not.\n\n```c\nint main(void) { return 0; }\n```\n"
)


def command(bot, number, text):
    bot.wait(minutes=1)
    bot.github.comment(number, text, by="maintainer")
    bot.settle()
    return bot.github.own_comments(number)[-1]


def test_a_flag_that_changes_in_the_prose_shows_the_plan_again(bot, github):
    number = bot.triaged(TITLE, BODY)
    assert "-O1" in command(bot, number, "/reproduce plan")
    github.edit_issue(number, body=BODY.replace("-O1", "-O3"))
    assert "-O3" in command(bot, number, "/reproduce")
    assert not github.runs
    command(bot, number, "/reproduce")
    assert len(github.runs) == 1


@pytest.mark.parametrize("options", ["", " good=16 bad-flags=-O2", "\n```sh\nclang -c repro.c\n```"])
def test_other_edits_and_the_maintainers_own_options_do_not(bot, github, options):
    number = bot.triaged(TITLE, BODY)
    command(bot, number, "/reproduce plan")
    github.edit_issue(number, body=f"Hello! {BODY}")
    command(bot, number, f"/reproduce{options}")
    assert len(github.runs) == 1


def test_code_in_the_middle_of_a_long_thread_is_planned(bot, github):
    number = bot.triaged(TITLE, "It crashes.")
    same = [f"Same here with clang 19, on machine {machine}." for machine in range(30)]
    for text in (*same, BODY, *same):
        github.comment(number, text)
    bot.settle(hears=False)
    assert "repro.c" in command(bot, number, "/reproduce plan")
