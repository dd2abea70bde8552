"""How a request to GitHub fails."""


class GitHubError(Exception):
    """`status` is None when no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_have_arrived(self) -> bool:
        """Whether a write that failed so could still have been carried out."""
        return self.status is None or self.status >= 500

    @property
    def is_absent(self) -> bool:
        return self.status in (404, 410)


class RateLimitError(GitHubError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"GitHub's rate limit: waiting {seconds:.0f} s", 429)
        self.seconds = seconds
