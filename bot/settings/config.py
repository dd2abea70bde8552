"""The whole settings file, and its small tables."""

from datetime import date

from pydantic import Field

from bot.model.record import Record
from bot.settings.digest import DigestSettings
from bot.settings.following import BranchSettings, RecheckSettings
from bot.settings.labels import LabelSettings
from bot.settings.learning import LearningSettings
from bot.settings.reproduce import ReproduceSettings
from bot.settings.runner import RunnerSettings
from bot.settings.similar import SimilarSettings


class CommentSettings(Record):
    enabled: bool = True


class JobSettings(Record):
    attempts: int = Field(8, ge=1)
    # The wait before the second attempt; it doubles each time.
    retry_seconds: float = Field(15, gt=0)
    # A worker that is silent for this long is taken for dead, and its jobs go to another.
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
    # After this long, a passer-by's reply brings an issue no new label or first comment.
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
