import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from bot.history import history as history_module
from bot.history.history import Counts
from bot.history.similar import embedding
from bot.model.report import Comment, Report
from bot.store.database import open_database
from bot.store.index_entries import IndexEntry, load_entries, next_revision, save_entry
from bot.store.reports import drop_text, load_report, save_report
from bot.triage.understand import understand
from tests.support.embedding import (
    embedder_for,
    history_with,
    real_model,
    save_tiny_model,
)
from tests.support.histories import unrelated

LINK = "https://godbolt.org/z/Wm3k7Qz9b"
SLOW = Report(number=100, title="Stencil kernel is slower after unrolling", body=f"It spills: {LINK}")
ASKED = Report(title="Unrolling makes the stencil kernel slower", body=f"Spills to scratch appear in {LINK}")


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def slow(**fields):
    return SLOW.model_copy(update=fields)


def linked(history, report=ASKED):
    return [match.number for match in history.similar(report, understand(report)) if match.linked]


def embed_missing(history):
    return history.refresh(history.embeddable()).embedded


def stored(engine, number=100):
    with engine.connect() as connection:
        return load_report(connection, number).report


def entry(engine, number=100):
    with engine.connect() as connection:
        return load_entries(connection, [number])[number]


@pytest.fixture
def history(engine):
    return history_with(engine)


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


def test_only_changed_text_is_embedded_again(engine):
    history = history_with(engine, real_model())
    assert history.add([*unrelated(), SLOW]) == Counts(added=11, embedded=11)
    assert history.add([*unrelated(), slow(state="closed", labels=("bug",))]) == Counts(
        updated=1, unchanged=10
    )
    assert history.add([*unrelated(), slow(body="Not at -O1.")]) == Counts(
        updated=1, unchanged=10, embedded=1
    )


def test_meaning_finds_what_shares_no_word(engine):
    history = history_with(engine, real_model())
    history.add([Report(number=1, title="GPU program became sluggish"), *unrelated(first=2)])
    asked = Report(title="Graphics card code runs slowly")
    assert history.similar(asked, understand(asked))[0].number == 1


def test_triage_embeds_a_new_issue_once(engine, tiny_model, monkeypatch):
    history, report = history_with(engine, tiny_model), slow(title=f"New on {engine.name}")
    history.add(unrelated())
    model, calls = embedder_for(tiny_model)._model, []
    encode = model.encode
    monkeypatch.setattr(
        model, "encode", lambda texts, **options: calls.append(texts) or encode(texts, **options)
    )
    reading = understand(report)
    history.similar(report, reading)
    with engine.begin() as connection:
        save_report(connection, report, reading.facts, ())
    history.index(report, reading)
    assert len(calls) == 1
    assert entry(engine).vector


def test_a_change_of_model_embeds_again_and_never_mixes_vectors(engine, tiny_model):
    before, after = (history_with(engine, model) for model in (real_model(), tiny_model))
    before.add([*unrelated(), SLOW])
    after.add([Report(number=101, title="A crash")])
    assert linked(before) == linked(after) == [100]
    assert embed_missing(after) == 11
    assert after.missing() == []
    assert (entry(engine).model, len(entry(engine).vector)) == (str(tiny_model), 16 * 2)
    assert linked(before) == linked(after) == [100]


def test_without_the_model_it_goes_on_and_catches_up_later(engine, tiny_model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(embedding, "RETRY_SECONDS", 0)
    history = history_with(engine, tmp_path / "late")
    assert history.add([*unrelated(), SLOW]) == Counts(added=11)
    assert "late could not be loaded: no such folder" in caplog.text
    assert linked(history) == [100]
    assert embed_missing(history) == 0
    (tmp_path / "late").symlink_to(tiny_model)
    assert embed_missing(history) == 11
    assert embed_missing(history) == 0


def test_a_failed_load_is_not_tried_for_every_report(tmp_path, caplog):
    embedder = embedding.Embedder(str(tmp_path / "absent"))
    assert [embedder.embed("one"), *embedder.embed_many(["two", "three"])] == [None] * 3
    assert len(caplog.records) == 1


def test_a_report_stored_but_never_indexed_is_caught_up(engine, tiny_model):
    with engine.begin() as connection:
        save_report(connection, SLOW, understand(SLOW).facts, ())
    history = history_with(engine, tiny_model)
    assert embed_missing(history) == 1
    assert linked(history) == [100]


@pytest.mark.slow
def test_an_empty_history_needs_no_heavy_import(tmp_path):
    script = f"""
import sys
from bot.history.history import History
from bot.history.learning.suggester import Suggester
from bot.history.learning.train import train
from bot.model.report import Report
from bot.settings.config import Config
from bot.store.database import open_database
from bot.triage.understand import understand
engine, report = open_database("sqlite:///{tmp_path}/empty.sqlite"), Report(title="OpenMP is 2x slower")
history, reading = History(engine, Config()), understand(report)
assert history.similar(report, reading) == history.related_changes(report, reading) == []
assert Suggester(engine, Config()).suggest(report, reading) == []
assert history.embeddable() == [] and not train(engine, Config()).replaced
print(sorted({{"torch", "sentence_transformers", "sklearn"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_another_worker_sees_new_changed_and_deleted_reports(history, engine, database_url):
    other = history_with(open_database(database_url))
    history.add(unrelated())
    assert linked(other) == []
    history.add([SLOW, slow(number=101)])
    assert sorted(linked(other)) == [100, 101]
    history.add([slow(title="Wrong licence header", body="")])
    assert linked(other) == [101]
    history.forget(101)
    assert linked(other) == []


def test_a_slow_writer_is_not_missed_for_a_quick_one(history, engine):
    history.add([SLOW])
    found = entry(engine)
    history.forget(100)
    with ThreadPoolExecutor() as pool:
        with engine.begin() as connection:
            save_entry(connection, found, next_revision(connection))
            quick = pool.submit(history.add, unrelated())
            with pytest.raises(TimeoutError):
                quick.result(timeout=0.3)
            assert linked(history) == []
        assert quick.result().added == 10
    assert linked(history) == [100]


def test_threads_add_and_search_at_once(history):
    def work(report):
        history.add([report])
        copy = report.model_copy(update={"number": None})
        return history.similar(copy, understand(copy))[0].number

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(work, unrelated())) == list(range(1, 11))


def test_a_deleted_issue_leaves_nothing_and_cannot_come_back(history, engine):
    history.add([SLOW])
    with engine.begin() as connection:
        drop_text(connection, 100, "deleted")
    history.forget(100)
    assert history.add([SLOW]) == Counts(skipped=1)
    history.index(SLOW, understand(SLOW))
    assert (stored(engine).title, entry(engine), history.missing()) == ("", IndexEntry(100), [])


def test_a_deletion_during_an_import_wins(history, engine, monkeypatch):
    history.add([SLOW])

    def read_while_deleting(report, known):
        with engine.begin() as connection:
            drop_text(connection, 100, "deleted")
        return understand(report)

    monkeypatch.setattr(history_module, "understand", read_while_deleting)
    assert history.add([slow(body="Edited.")]) == Counts(skipped=1)
    assert stored(engine).state == "deleted"


def test_an_older_export_changes_nothing(history, engine):
    history.add([slow(updated_at=day(2))])
    assert history.add([slow(updated_at=day(1), title="Earlier")]) == Counts(skipped=1)
    assert stored(engine).title == SLOW.title


def test_what_an_export_does_not_know_is_kept(history, engine):
    reply = Comment(id=1, author="ana", body="Also on gfx90a.")
    known = slow(labels=("openmp",), comments=(reply,), state="closed", closed_at=day(2), created_at=day(1))
    history.add([known])
    assert history.add([SLOW]) == Counts(unchanged=1)
    history.add([slow(labels=(), state="open")])
    assert stored(engine) == slow(labels=(), comments=(reply,), state="open", created_at=day(1))


def test_comments_by_ignored_logins_are_not_stored(history, engine):
    history.add([slow(comments=(Comment(id=1, author="llvmbot", body="A copy."),))])
    assert stored(engine).comments == ()


def test_the_bots_own_digest_is_not_stored(history):
    assert history.add([slow(body="<!--IGNORE-->\n<!-- llvm-triage digest -->\nA week.")]) == Counts(
        skipped=1
    )


def test_a_number_given_twice_ends_as_the_later_one(history, engine):
    assert history.add([SLOW, slow(title="Later")]) == Counts(added=1, updated=1)
    assert stored(engine).title == "Later"


def test_a_report_needs_a_number(history):
    with pytest.raises(ValueError, match="needs a number"):
        history.add([ASKED])
