"""The followed branches and their commits: the main branch's recent ones, and a release branch's own."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from bot.model.branch import Branch, BranchCommit
from bot.store.base import Time, metadata, upsert

branches = sa.Table(
    "branches",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("fork", sa.Text),
    sa.Column("is_open", sa.Boolean, nullable=False),
    sa.Column("read_at", Time),
    sa.Column("reaches_root", sa.Boolean, nullable=False),
)
branch_commits = sa.Table(
    "branch_commits",
    metadata,
    sa.Column("branch", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("content", sa.Text, nullable=False),
)
commit_keys = sa.Table(
    "commit_keys",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("branch", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
)


def load_branches(connection: sa.Connection) -> dict[str, Branch]:
    return {row["name"]: Branch(**row) for row in connection.execute(branches.select()).mappings()}


def save_branch(connection: sa.Connection, branch: Branch) -> None:
    upsert(connection, branches, branch.model_dump())


def drop_branch(connection: sa.Connection, name: str) -> None:
    connection.execute(branches.delete().where(branches.c.name == name))
    for table in (branch_commits, commit_keys):
        connection.execute(table.delete().where(table.c.branch == name))


def add_commits(connection: sa.Connection, commits: Sequence[BranchCommit]) -> None:
    rows, keys = [], []
    for commit in commits:
        place = {"branch": commit.branch, "position": commit.position}
        rows.append(place | {"content": commit.model_dump_json(exclude_defaults=True)})
        keys += [place | {"key": key} for key in commit.all_keys]
    if commits:
        connection.execute(branch_commits.insert(), rows)
        connection.execute(commit_keys.insert(), keys)


def end_of(connection: sa.Connection, branch: str, *, newest: bool) -> BranchCommit | None:
    order = branch_commits.c.position.desc() if newest else branch_commits.c.position.asc()
    query = sa.select(branch_commits.c.content).where(branch_commits.c.branch == branch).order_by(order)
    content = connection.scalar(query.limit(1))
    return BranchCommit.model_validate_json(content) if content else None


def commits_with(connection: sa.Connection, keys: Collection[str]) -> list[BranchCommit]:
    """Those that have any of these among their `all_keys`."""
    same = sa.and_(*(commit_keys.c[name] == branch_commits.c[name] for name in ("branch", "position")))
    query = sa.select(branch_commits.c.content).join(commit_keys, same).where(commit_keys.c.key.in_(keys))
    return [BranchCommit.model_validate_json(content) for content in set(connection.scalars(query))]
