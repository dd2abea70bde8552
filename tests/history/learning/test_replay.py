from bot.history.learning.replay import replay
from bot.model.report import Comment, Report
from tests.support.embedding import NO_MODEL, config_with, history_with
from tests.support.histories import about, labelled

CONFIG = config_with(NO_MODEL)


def replayed(engine, reports):
    history_with(engine).add(reports)
    results = replay(engine, CONFIG)
    return {(result.label, result.source): result for result in results}


def test_the_rules_are_scored_on_issues_as_they_were_filed(engine):
    title, reply = (
        "[OpenMP] Reduction in a parallel region hangs",
        Comment(id=1, body="It is #pragma omp, OpenMP."),
    )
    result = replayed(
        engine,
        [
            Report(number=1, title=title, labels=("openmp",)),
            Report(number=2, title=title, labels=("clang:openmp",)),
            Report(number=3, title=title, labels=("crash",)),
            Report(number=4, title=title),
            Report(number=5, title="It hangs", labels=("openmp",), comments=(reply,)),
            Report(number=6, title="It still hangs", labels=("openmp",)),
        ],
    )["openmp", "rules"]
    assert (result.issues, result.examples) == (5, 4)
    assert [score.threshold for score in result.scores] == [None, 0.3, 0.5, 0.7, 0.9]
    assert (result.scores[0].precision, result.scores[0].recall) == (0.667, 0.5)


def test_a_model_never_sees_the_issues_that_it_is_scored_on_or_later_ones(engine):
    # In the last fifth, people begin to give linker issues a new label instead.
    late = [about("lld", number, ("linker",)) for number in range(161, 201)]
    results = replayed(engine, [*labelled(160), *late])
    assert ("linker", "learned") not in results
    assert results["lldb", "learned"].scores[0].model_dump(include={"precision", "recall"}) == {
        "precision": 1,
        "recall": 1,
    }
    as_set = results["lld", "learned"].scores[0]
    assert as_set.given - as_set.right == len(late)
