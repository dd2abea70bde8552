"""How a request to GitHub fails."""

# Stands for every kind of redirect that a write can meet.
REDIRECTED = 307


class GitHubError(Exception):
    """`status` is None when no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_have_arrived(self) -> bool:
        """Whether GitHub may have carried out the write despite this error."""
        return self.status is None or self.status >= 500

    @property
    def is_absent(self) -> bool:
        return self.status in (404, 410)


class UnreachableError(GitHubError):
    """The whole repository answers 404, so the thing that was asked for may still exist."""

    def __init__(self, name: str) -> None:
        super().__init__(f"GitHub answered 404 for {name}: it does not exist, or we have no access", 404)

    @property
    def is_absent(self) -> bool:
        return False


class ReplacedError(GitHubError):
    """The name now belongs to another repository, which only the owner can confirm is theirs."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is not the repository that it was, and that one answers 404. "
            "If you made it anew, run `llvm-triage doctor --adopt`",
            409,
        )


class RateLimitError(GitHubError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"GitHub's rate limit: waiting {seconds:.0f} s", 429)
        self.seconds = seconds
