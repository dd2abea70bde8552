from typing import Annotated, Literal

import typer

from bot.model.topic import TopicName


def command(
    week: Annotated[
        str, typer.Option(metavar="2026-W50", help='An ISO week, "last" for the last whole one, or "this".')
    ] = "last",
    form: Annotated[Literal["md", "html", "txt", "json"], typer.Option("--format")] = "md",
    topic: Annotated[TopicName | None, typer.Option(help="Only this topic.")] = None,
    post: Annotated[bool, typer.Option("--post", help="Send it where it has not been sent yet.")] = False,
) -> None:
    """Print the weekly digest."""
    from bot.digest.formats import render_digest
    from bot.digest.options import choose_week, destinations_for, post_week
    from bot.digest.sections import compose
    from bot.outbox.outbox import Outbox
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings = load_settings()
    config = settings.config.digest
    chosen = choose_week(week, config)
    destinations = destinations_for(chosen, topic, config) if post else []
    engine = open_database(settings.env.database_url)
    with engine.connect() as connection:
        print(render_digest(compose(connection, config, chosen, topic), form, settings), end="")
    failed = False
    for outcome in post_week(Outbox(settings, engine), destinations, chosen) if post else ():
        typer.echo(f"llvm-triage: {outcome.line}", err=True)
        failed |= outcome.failed
    if failed:
        raise typer.Exit(1)
