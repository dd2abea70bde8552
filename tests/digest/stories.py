"""Small histories around one week, stored as the bot would store them."""

from datetime import UTC, datetime, timedelta

from bot.digest.sections import compose
from bot.digest.week import Week
from bot.model.change import Changes
from bot.model.culprit_history import CulpritHistory, Landing
from bot.model.plan import Plan
from bot.model.report import Comment, Report
from bot.model.result import Result
from bot.settings.config import Config
from bot.settings.digest import DigestSettings
from bot.settings.server import Settings, load_settings
from bot.store.cases import StoredCase, StoredObservation, add_case
from bot.store.culprit_histories import save_histories
from bot.store.decisions import save_decision
from bot.store.events import record_event
from bot.store.reports import save_report
from bot.store.runs import StoredRun, save_run
from bot.triage.decide import Background, decide
from bot.triage.understand import Known, understand

WEEK = "2025-W11"
CULPRIT = "4c7e19ab52d03f86e1b7a90c3d5f2e8841b6a0d9"
FIX = "9be41c07d2a85f3360c1e7b4a9d05f28c6713e0a"
PICKED = "27d0f9a6c3b14e58a7f2096d1c4b8e35f60a9d72"
CRASH = "[AMDGPU] llc crashes on gfx90a"
SLOWER = "[OpenMP] Offloaded kernel got slower"


def day(number):
    """Days from the start of WEEK."""
    return datetime(2025, 3, 10, tzinfo=UTC) + timedelta(days=number)


def took(seconds):
    return f"It regressed: it took 10 s with LLVM 18 and takes {seconds} s with LLVM 19."


def reply(on, body="Thanks.", by="maintainer"):
    return Comment(id=int(on * 100), author=by, maintainer=by == "maintainer", body=body, created_at=day(on))


def settings_with(**digest):
    return Settings(env=load_settings().env, config=Config(digest=DigestSettings(**digest)))


class Story:
    def __init__(self, engine):
        self.engine = engine

    def issue(self, number, title=CRASH, body="", *, opened=1, closed=None, context=None, **fields):
        """With a `context` it is triaged; otherwise it is only imported."""
        usual = {"state": "open", "author": "reporter", "created_at": day(opened)}
        if closed is not None:
            usual |= {"state": "closed", "state_reason": "completed", "closed_at": day(closed)}
        report = Report(number=number, title=title, body=body, **usual | fields)
        background = dict(context or {})
        reading = understand(report, Known(background.pop("changes", Changes())))
        with self.engine.begin() as connection:
            save_report(connection, report, reading.facts, reading.topic_names, reading.topics)
            if context is not None:
                save_decision(connection, decide(report, reading, Background(**background), load_settings()))

    def pull(self, number, title, body="", *, merged):
        self.issue(number, title, body, kind="pull", opened=merged - 1, closed=merged, merged_at=day(merged))

    def event(self, number, kind, on, **details):
        with self.engine.begin() as connection:
            record_event(connection, number, kind, day(on), **details)

    def rerun(self, number, on, verdict="reproduced", **found):
        result = Result(**{"verdict": verdict, "kind": "crash", "reason": "as told"} | found)
        times = {"created_at": day(on), "finished_at": day(on)}
        run = StoredRun(
            id=f"{number}-{on}",
            number=number,
            requester="maintainer",
            status="done",
            plan=Plan(),
            result=result,
            **times,
        )
        with self.engine.begin() as connection:
            save_run(connection, run)

    def course(self, number, *, backported=False, fixed_on=3):
        """CULPRIT is fixed on main, and release/20.x has the culprit."""
        culprit = Landing(sha=CULPRIT, subject="Cluster more loads", at=day(-30), pull=200000)
        fix = Landing(sha=FIX, subject="Mind the pressure", at=day(fixed_on))
        picked = {"standing": "fixed", "by": fix.model_copy(update={"sha": PICKED})}
        release = picked if backported else {"standing": "affected", "lacks": [fix]}
        branches = [{"branch": "main", "standing": "fixed", "by": fix}, {"branch": "release/20.x"} | release]
        with self.engine.begin() as connection:
            save_histories(
                connection,
                number,
                [CulpritHistory(number=number, culprit=culprit, fixes=[fix], branches=branches)],
            )

    def recheck(self, number, state, on):
        found = {"state": state, "answer": "absent" if state == "gone" else "shows", "is_confirmed": True}
        seen = StoredObservation(toolchain="22", compiler="clang 22", at=day(on), run_id="r", **found)
        times = {"approved_at": day(0), "looked_at": day(on)}
        case = StoredCase(
            id=f"{number}-{on}", number=number, comment_id=1, is_rechecked=True, plan=Plan(), **times
        )
        with self.engine.begin() as connection:
            add_case(connection, case, [seen])

    def digest(self, week=WEEK, topic=None, **options):
        settings = DigestSettings(**options)
        with self.engine.connect() as connection:
            return compose(connection, settings, Week.parse(week, settings.zone), topic)


def numbers(section):
    return [item.number for item in section.items]
