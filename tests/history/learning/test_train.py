import random

import pytest

from bot.analyst.analyst import Analyst
from bot.history.learning.suggester import Suggester
from bot.history.learning.train import train
from bot.jobs.upkeep import retrain
from bot.model.report import Report
from bot.settings.config import LearningSettings
from bot.settings.server import Environment, Settings
from bot.store.actions import record_action
from bot.triage.understand import understand
from tests.support.embedding import NO_MODEL, config_with, history_with
from tests.support.histories import SUBJECTS, about, labelled

CONFIG = config_with(NO_MODEL)


def add(engine, reports):
    history_with(engine).add(reports)


def suggested(suggester, report):
    return [suggestion.name for suggestion in suggester.suggest(report, understand(report))]


def test_a_running_worker_takes_up_each_new_model(engine):
    suggester = Suggester(engine, CONFIG)
    add(engine, labelled(90))
    assert suggested(suggester, about("lld", 500)) == []
    assert "Fitted 3 labels on 90 issues" in str(train(engine, CONFIG))
    assert [suggested(suggester, about(label, 500)) for label in SUBJECTS] == [[label] for label in SUBJECTS]
    assert suggested(suggester, Report(title="Something else entirely")) == []
    assert suggested(suggester, about("lld", 500).model_copy(update={"kind": "pull"})) == []

    renamed = [(issue, ("linker",) if issue.labels == ("lld",) else issue.labels) for issue in labelled(120)]
    add(engine, [issue.model_copy(update={"labels": labels}) for issue, labels in renamed])
    assert train(engine, CONFIG).replaced
    assert suggested(suggester, about("lld", 500)) == ["linker"]


def test_a_worse_model_does_not_replace_the_one_in_use(engine):
    add(engine, labelled(90))
    train(engine, CONFIG)
    again = train(engine, CONFIG)
    assert (again.replaced, again.score) == (True, again.previous_score)

    chance = random.Random(0)
    add(engine, [each.model_copy(update={"labels": (chance.choice([*SUBJECTS]),)}) for each in labelled(67)])
    spoiled = train(engine, CONFIG)
    assert spoiled.score < spoiled.previous_score
    assert str(spoiled).endswith("The previous model stays in use.")
    assert suggested(Suggester(engine, CONFIG), about("lld", 500)) == ["lld"]


def test_the_bots_own_labels_teach_nothing(engine):
    mistaken = [about("lldb", number, ("lldb", "lld", "cuda")) for number in range(100, 160)]
    add(engine, [*labelled(90), *mistaken])
    with engine.begin() as connection:
        for issue in mistaken:
            for label in ("lld", "cuda"):
                record_action(connection, issue.number, "label", "done", label)
    assert train(engine, CONFIG).labels == ("clang-format", "lld", "lldb")
    assert suggested(Suggester(engine, CONFIG), about("lldb", 500)) == ["lldb"]


@pytest.mark.slow
def test_the_weekly_job_trains_a_model(engine):
    add(engine, labelled(90))
    retrain(None, {})
    assert suggested(Suggester(engine, CONFIG), about("lld", 500)) == ["lld"]


def test_too_small_a_history_trains_nothing(engine):
    add(engine, labelled(30))
    assert str(train(engine, CONFIG)).startswith("No label has enough examples among the 30 issues")


def test_issues_without_words_train_a_model_that_says_nothing(engine):
    add(engine, [Report(number=n, title="?", labels=("odd",) * (n % 2)) for n in range(1, 61)])
    assert train(engine, CONFIG).labels == ("odd",)
    assert suggested(Suggester(engine, CONFIG), Report(title="?")) == []


@pytest.mark.parametrize(("apply", "applied", "shown"), [((), [], ["lld"]), (("lld",), ["lld"], [])])
def test_a_learned_label_is_applied_only_where_the_settings_opt_in(engine, apply, applied, shown):
    add(engine, labelled(90))
    train(engine, CONFIG)
    config = config_with(NO_MODEL, learning=LearningSettings(apply=apply))
    decision = Analyst(Settings(env=Environment(), config=config), engine).analyze(about("lld", 500))
    assert [label.name for label in decision.labels] == applied
    assert [label.name for label in decision.suggested_labels] == shown
