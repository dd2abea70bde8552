from collections import Counter
from typing import Annotated

import typer


def command(
    reruns: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Instead, rerun the N newest issues with a topic as new ones."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="One line of JSON for each label or issue.")
    ] = False,
) -> None:
    """Replay the history in order, and print precision and recall for each label and threshold."""
    if reruns:
        _reruns(reruns, as_json)
        return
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


def _reruns(last: int, as_json: bool) -> None:
    from bot.cli.rerun_replay import replay_reruns
    from bot.store.database import open_configured

    settings, engine = open_configured()
    outcomes = Counter[str]()
    for one in replay_reruns(engine, settings, last):
        outcomes[one.outcome] += 1
        print(
            one.model_dump_json() if as_json else f"#{one.number}: {one.outcome.replace('_', ' ')}",
            flush=True,
        )
    total, ran = outcomes.total(), outcomes["news"] + outcomes["no_news"]
    summary = f"Of {total} issues, {ran} would have been rerun, and {outcomes['news']} would have got news."
    typer.echo(summary, err=as_json)
