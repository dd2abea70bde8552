"""Settings: secrets and addresses from the environment, everything else from a TOML file."""

import tomllib
from datetime import date
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.digest.settings import DigestSettings
from bot.errors import InputError, first_problem
from bot.labels.learning_settings import LearningSettings
from bot.labels.settings import LabelSettings
from bot.record import Record
from bot.reproduce.settings import ReproduceSettings
from bot.runner.settings import RunnerSettings
from bot.similar.settings import SimilarSettings

REPOSITORY_PATTERN = r"^[\w.-]+/[\w.-]+$"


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
    # A commit is upstream when one of these holds it. The release branches that a report names count too.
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
    runner: RunnerSettings = RunnerSettings()
    digest: DigestSettings = DigestSettings()
    sync: SyncSettings = SyncSettings()
    jobs: JobSettings = JobSettings()
    github: GitHubSettings = GitHubSettings()


def _default_database_url() -> str:
    return f"sqlite:///{user_data_path('llvm-triage') / 'triage.sqlite'}"


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TRIAGE_", env_ignore_empty=True, frozen=True)

    database_url: str = Field(
        default_factory=_default_database_url, validation_alias="DATABASE_URL", repr=False
    )
    host: str = Field("127.0.0.1", validation_alias="HOST")
    port: int = Field(8080, ge=0, le=65535, validation_alias="PORT")
    repository: str = Field("llvm/llvm-project", pattern=REPOSITORY_PATTERN)
    webhook_secret: SecretStr | None = None
    github_app_id: str | None = None
    github_app_key: SecretStr | None = None
    github_token: SecretStr | None = None
    github_api_url: str = Field("https://api.github.com", pattern=r"^https?://")
    runner_repository: str | None = Field(None, pattern=REPOSITORY_PATTERN)
    dashboard_password: SecretStr | None = None
    smtp_password: SecretStr | None = None
    dry_run: bool = False
    config: Path | None = None

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str) -> str:
        if not url.startswith(("sqlite:///", "postgresql://", "postgres://")) or url == "sqlite:///":
            raise ValueError("must be sqlite:///PATH or postgresql://…")
        return url

    @property
    def has_credentials(self) -> bool:
        return bool(self.github_token or self.github_app_id)


class Settings(Record):
    env: Environment
    config: Config = Config()

    @property
    def repository_url(self) -> str:
        return f"{self.config.github.web_url}/{self.env.repository}"


def load_settings() -> Settings:
    try:
        env = Environment()
    except ValidationError as error:
        name, _, cause = first_problem(error).partition(": ")
        raise InputError(f"{name if name.isupper() else 'TRIAGE_' + name.upper()}: {cause}") from None
    if bool(env.github_app_id) != bool(env.github_app_key):
        raise InputError("TRIAGE_GITHUB_APP_ID and TRIAGE_GITHUB_APP_KEY: set both or neither")
    return Settings(env=env, config=_read_config(env.config) if env.config else Config())


def _read_config(path: Path) -> Config:
    try:
        return Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
