"""The settings file, with all of its tables but `[digest]` and `[runner]`."""

from datetime import date
from typing import Literal

from pydantic import Field

from bot.model.record import Record
from bot.settings.cron import CronLine
from bot.settings.digest import DigestSettings
from bot.settings.runner import RunnerSettings


class SimilarSettings(Record):
    # A sentence-transformers model's name on the Hugging Face hub, or its folder.
    model: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    # A match is a candidate with this score, and this lead over the eighth best report.
    min_score: float = Field(0.35, ge=0)
    min_lead: float = Field(0.17, ge=0)
    # A match with this share of an exact copy's score needs no lead: a bug may have many duplicates.
    sure_share: float = Field(0.85, ge=0)


class LabelNames(Record):
    """The repository's name for each topic. An empty name turns that label off."""

    openmp: str = "openmp"
    cuda: str = "cuda"
    nvptx: str = "backend:NVPTX"
    amdgpu: str = "backend:AMDGPU"
    performance: str = "performance"


class LabelSettings(Record):
    enabled: bool = True
    names: LabelNames = LabelNames()
    # A topic below this confidence is shown but not applied.
    threshold: float = Field(0.5, ge=0, le=1)
    # LLVM's own labeler acts only on an issue with no label, so it goes first.
    grace_seconds: float = Field(120, ge=0)
    # The brake: no more than this many issues are labelled in any hour.
    issues_per_hour: int = Field(50, ge=1)


class LearningSettings(Record):
    # Learned labels that the bot may apply, from this confidence on; all others are only shown.
    apply: tuple[str, ...] = ()
    apply_confidence: float = Field(0.8, ge=0, le=1)
    retrain: CronLine = "0 3 * * 0"
    ignore: tuple[str, ...] = ("new issue",)
    min_examples: int = Field(20, ge=4)
    # The share of suggestions that should be right on held-out issues; it sets the thresholds.
    precision: float = Field(0.85, gt=0, lt=1)
    # Training reads this many of the newest issues, and older ones only for labels that are rare in those.
    recent_issues: int = Field(15_000, ge=100)


class BranchSettings(Record):
    enabled: bool = True
    main: str = Field("main", min_length=1)
    releases: int = Field(2, ge=0, le=10)
    # The newest release branch is always open, and an older one until it has been quiet for this long.
    open_days: float = Field(45, ge=0, le=3650)
    history_days: float = Field(365, ge=0, le=3650)
    requests_per_round: int = Field(100, ge=10)
    quota_reserve: int = Field(1000, ge=0)


class RecheckSettings(Record):
    enabled: bool = False
    runs_per_week: int = Field(20, ge=2)
    keep_days: float = Field(365, gt=0, le=3650)
    # How often a pool of runners is asked whether it has a newer toolchain.
    ask_hours: float = Field(24, gt=0, le=8760)


class RunnerPool(Record):
    name: str = Field(pattern=r"^[\w.-]+$")
    labels: tuple[str, ...] = Field(min_length=1)
    # Patterns such as "gfx90a" or "sm_*". A pool with none takes what needs no GPU.
    targets: tuple[str, ...] = ()


class ReproduceSettings(Record):
    least_role: Literal["triage", "write", "maintain", "admin"] = "write"
    runners: tuple[RunnerPool, ...] = ()
    workflow: str = Field("reproduce.yml", pattern=r"^[\w.-]+$")
    ref: str = "main"
    # Whose new issues are rerun without a command. "writers" are those who have `least_role`.
    automatic: Literal["writers", "everyone", "nobody"] = "writers"
    automatic_runs_per_week: int = Field(50, ge=0)
    runs_per_issue_per_day: int = Field(5, ge=1)
    runs_per_person_per_day: int = Field(10, ge=1)
    poll_seconds: float = Field(60, gt=0)
    gpu_wait_minutes: float = Field(10, gt=0)
    queue_minutes: float = Field(120, gt=0)
    run_minutes: float = Field(720, gt=0)


class CommentSettings(Record):
    enabled: bool = True


class JobSettings(Record):
    attempts: int = Field(8, ge=1)
    # The wait before the second attempt; it doubles each time.
    retry_seconds: float = Field(15, gt=0)
    # After this long without a heartbeat, another worker takes over a worker's jobs.
    worker_timeout_seconds: float = Field(60, gt=0)
    catch_up_minutes: int = Field(15, ge=1, le=30)
    catch_up_days: float = Field(7, ge=0)
    keep_days: float = Field(30, ge=3)


class GitHubSettings(Record):
    web_url: str = "https://github.com"
    # A commit is upstream when one of these holds it, or a release branch that is followed or reported.
    upstream_branches: tuple[str, ...] = ("main",)
    seconds_between_writes: float = Field(1, ge=0)
    writes_per_minute: int = Field(60, ge=1)
    writes_per_hour: int = Field(450, ge=1)
    timeout_seconds: int = Field(15, ge=1)


class SyncSettings(Record):
    # LLVM took its first pull requests in September 2023.
    since: date = date(2023, 9, 1)


class Config(Record):
    """The file that TRIAGE_CONFIG names."""

    ignored_logins: tuple[str, ...] = ("llvmbot",)
    # On an issue older than this, an outsider's reply leads to no new label or first comment.
    act_for_days: float = Field(14, gt=0)
    labels: LabelSettings = LabelSettings()
    comments: CommentSettings = CommentSettings()
    similar: SimilarSettings = SimilarSettings()
    learning: LearningSettings = LearningSettings()
    reproduce: ReproduceSettings = ReproduceSettings()
    recheck: RecheckSettings = RecheckSettings()
    branches: BranchSettings = BranchSettings()
    runner: RunnerSettings = RunnerSettings()
    digest: DigestSettings = DigestSettings()
    sync: SyncSettings = SyncSettings()
    jobs: JobSettings = JobSettings()
    github: GitHubSettings = GitHubSettings()
