import pytest
from pydantic import SecretStr

from tests.web.dashboard.site import serving

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

PATHS = [
    "/",
    "/comparisons",
    "/reports/1",
    "/activity",
    "/digests",
    "/digests/this",
    "/style.css",
    "/icon.svg",
]
SECRET, PASSWORD = SecretStr("secret"), SecretStr("pässword")


def statuses(site, **options):
    return {site.get(path, **options).status_code for path in PATHS}


@pytest.fixture(autouse=True)
def _one_report(story):
    story.issue(1)


def test_it_is_open_on_loopback_but_only_under_a_loopback_name(site):
    assert statuses(site) == statuses(site, headers={"Host": "localhost:8080"}) == {200}
    assert statuses(site, headers={"Host": "elsewhere.example"}) == {403}


# The test's server listens on loopback whatever `host` says.
@pytest.mark.parametrize("env", [{"webhook_secret": SECRET}, {"host": "0.0.0.0"}])
def test_a_deployment_without_a_password_has_no_dashboard(engine, env):
    with serving(engine, **env) as site:
        assert statuses(site) == {404}
        assert "TRIAGE_DASHBOARD_PASSWORD" in site.get("/").text


@pytest.mark.parametrize("env", [{}, {"webhook_secret": SECRET}])
def test_a_password_guards_every_page(engine, env, monkeypatch):
    monkeypatch.setattr("bot.web.dashboard.access.SECONDS_PER_GUESS", 0)
    with serving(engine, dashboard_password=PASSWORD, **env) as site:
        assert statuses(site) == statuses(site, auth=("anyone", "wrong")) == {401}
        assert statuses(site, headers={"Authorization": "Basic !"}) == {401}
        assert statuses(site, auth=("anyone", "pässword".encode())) == {200}
        assert site.get("/metrics").status_code == 200


def test_every_page_forbids_inline_scripts_and_outside_files(site):
    for path in [*PATHS, "/reports/2", "/?page=0"]:
        policy = site.get(path).headers["Content-Security-Policy"]
        assert (
            policy.startswith("default-src 'none';")
            and "unsafe" not in policy
            and "script-src 'self';" in policy
        )


def test_the_style_sheet_is_fetched_once(site):
    tag = site.get("/style.css").headers["ETag"]
    assert site.get("/style.css", headers={"If-None-Match": tag}).status_code == 304


def test_a_database_that_is_away_gives_a_page_that_says_so(site, engine, tmp_path):
    engine.dispose()
    (tmp_path / "triage.sqlite").unlink()
    (tmp_path / "triage.sqlite").mkdir()
    assert "The database does not answer" in site.page("/", status=503).text


def test_guesses_are_slowed_but_a_browser_that_knew_the_password_is_not(engine, monkeypatch):
    monkeypatch.setattr("bot.web.dashboard.access.MOST_WAITING", 0)  # so that a wait shows as a refusal
    right = ("anyone", "pässword".encode())
    with serving(engine, dashboard_password=PASSWORD) as site:
        known = site.get("/", auth=right).cookies
        assert statuses(site) == {401}  # a browser first asks without a password, which is no guess

        guesses = [site.get("/", auth=("anyone", f"guess {count}")) for count in range(7)]

        assert [answer.status_code for answer in guesses] == [401] * 5 + [429] * 2
        assert guesses[-1].headers["Retry-After"] == "1"
        assert site.get("/", auth=right).status_code == 429
        assert site.get("/", auth=right, cookies=known).status_code == 200
        assert site.get("/", cookies=known).status_code == 401
        monkeypatch.setattr("bot.web.dashboard.access.MOST_WAITING", 10)
        assert site.get("/", auth=right).status_code == 200
