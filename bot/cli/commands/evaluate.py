from typing import Annotated

import typer


def command(
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each label.")] = False,
) -> None:
    """Replay the history in order, and print precision and recall for each label and threshold."""
    from bot.history.learning.replay import replay
    from bot.history.learning.scores import score_table
    from bot.store.database import open_configured

    settings, engine = open_configured()
    results = replay(engine, settings.config)
    if not results:
        typer.echo("The history has no issue whose labels are known. Run `sync` or `import` first.", err=True)
    elif as_json:
        print(*(result.model_dump_json() for result in results), sep="\n")
    else:
        print(score_table(results))
