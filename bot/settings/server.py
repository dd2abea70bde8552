"""Settings: secrets and addresses from the environment, everything else from a TOML file."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.model.errors import InputError, first_problem
from bot.model.record import Record
from bot.settings.config import Config
from bot.settings.loader import load_file

REPOSITORY_PATTERN = r"^[\w.-]+/[\w.-]+$"
# Tokens that GitHub issues to us, an App's JWT, a private key, and the password in a URL.
_SECRET_SHAPES = re.compile(
    r"\b(?:gh[oprsu]_|github_pat_)[\w.-]+|\beyJ[\w-]+\.[\w-]+\.[\w-]+"
    r"|-----BEGIN [A-Z ]+-----[^-]*|(?<=://)[^/\s:@]{0,100}:[^/\s@]{1,200}(?=@)"
)
_HIDDEN = "[hidden]"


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
    dry_run: bool = True
    config: Path | None = None

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str) -> str:
        if not url.startswith(("sqlite:///", "postgresql://", "postgres://")) or url == "sqlite:///":
            raise ValueError("must be sqlite:///PATH or postgresql://…")
        return url

    @field_validator("dry_run", mode="wrap")
    @classmethod
    def _only_0_goes_live(cls, value: object, as_boolean: Callable[[object], bool]) -> bool:
        return as_boolean(value) or value not in ("0", False)

    @property
    def mode(self) -> str:
        """What the bot may write, for the log and `doctor`."""
        if self.dry_run:
            return "dry run: nothing is written to GitHub or mailed unless TRIAGE_DRY_RUN is 0"
        if not self.has_credentials:
            return "live, but without credentials: digests are mailed, and nothing is written to GitHub"
        return f"live: the bot writes to {self.repository}"

    @property
    def database_exists(self) -> bool:
        """False only for an SQLite file that has not been made yet."""
        address = urlsplit(self.database_url)
        return address.scheme != "sqlite" or Path(unquote(address.path[1:])).exists()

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
    return Settings(env=env, config=load_file(env.config, Config))


def redact(text: str, env: Environment) -> str:
    for _, value in env:
        if isinstance(value, SecretStr):
            text = text.replace(value.get_secret_value(), _HIDDEN)
    return _SECRET_SHAPES.sub(_HIDDEN, text)
