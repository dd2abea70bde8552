from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.digest.delivery import due_weeks
from bot.digest.week import Week
from bot.settings.digest import DigestSettings
from tests.support.cli import run_cli

BERLIN = {"timezone": "Europe/Berlin"}


@pytest.mark.parametrize(
    ("options", "since", "until", "weeks"),
    [
        ({}, "2025-03-12T00:00Z", "2025-03-17T07:59:59Z", []),
        ({}, "2025-03-12T00:00Z", "2025-03-17T08:00Z", ["2025-W11"]),
        ({}, "2025-03-17T07:00Z", "2025-03-17T08:00Z", ["2025-W11"]),
        ({}, "2025-03-17T09:00Z", "2025-03-23T00:00Z", []),
        ({}, "2020-12-23T00:00Z", "2021-01-12T00:00Z", ["2020-W52", "2020-W53", "2021-W01"]),
        (BERLIN, "2025-03-20T00:00Z", "2025-03-24T06:30Z", []),
        (BERLIN, "2025-03-27T00:00Z", "2025-03-31T06:30Z", ["2025-W13"]),  # summer time has begun
        ({"schedule": "0 8 * * *"}, "2025-03-12T00:00Z", "2025-03-22T00:00Z", ["2025-W11"]),
        ({"schedule": "0 16 * * 5"}, "2025-03-15T00:00Z", "2025-03-21T16:00Z", ["2025-W11"]),
    ],
)
def test_a_week_is_due_when_the_schedule_first_fires_after_it(options, since, until, weeks):
    due = due_weeks(DigestSettings(**options), datetime.fromisoformat(since), datetime.fromisoformat(until))
    assert [str(week) for week in due] == weeks


def test_a_week_follows_the_clocks_of_its_zone():
    week = Week.parse("2025-W13", ZoneInfo("Europe/Berlin"))
    assert week.end - week.start == timedelta(days=7, hours=-1)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('timezone = "Berlin"', "digest.timezone: must be a time zone's name"),
        ('schedule = "weekly"', "digest.schedule: must be a cron line"),
        ('schedule = "0 8 31 2 *"', "digest.schedule: must be a cron line that comes due"),
        ('dashboard_url = "javascript:alert(1)"', "digest.dashboard_url"),
        ('destinations = [{kind = "mail", to = "a@example.org"}]', "needs a [digest.smtp] table"),
        ('destinations = [{kind = "mail", to = "a@example.org\\nBcc: b"}]', "must be one mail address"),
        ('smtp = {host = "h", sender = "a@example.org", user = "u", security = "none"}', "a login needs"),
    ],
)
def test_bad_settings_are_named(table, cause, tmp_path, monkeypatch):
    (tmp_path / "triage.toml").write_text(f"[digest]\n{table}\n")
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    done = run_cli("digest")
    assert done.returncode == 2 and cause in done.stderr
