import pytest

from bot.extract.document import Document
from bot.extract.performance import read_performance
from bot.model.report import Comment, Report


@pytest.fixture(scope="session")
def read():
    def read(body, title="Performance regression", replies=(), is_pull=False):
        comments = tuple(Comment(id=number, body=reply) for number, reply in enumerate(replies, 1))
        return read_performance(
            Document.of(Report(title=title, body=body, comments=comments)), is_pull=is_pull
        )

    return read
