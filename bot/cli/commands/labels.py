from typing import Annotated

import typer


def command(
    release: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER", help='Add the held labels of this issue; "all" for every one.'),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER", help='Give up the held labels of this issue; "all" for every one.'),
    ] = None,
) -> None:
    """List the labels that the brake holds, release them or give them up."""
    from bot.model.clock import now
    from bot.model.errors import InputError
    from bot.store.actions import drop_held_labels, held_labels
    from bot.store.database import open_configured
    from bot.store.inbox import add_job, triage_job
    from bot.store.state import RELEASED_LABELS

    if release and drop:
        raise InputError("--release and --drop: give one of them")
    _, engine = open_configured()
    with engine.connect() as connection:
        held = held_labels(connection)
    named = [name.removeprefix("#") for name in release or drop or []]
    if not named:
        print("\n".join(f"#{number}  {', '.join(held[number])}" for number in held) or "No label is held.")
        return
    if unknown := set(named) - {"all", *map(str, held)}:
        raise InputError(f"{'--drop' if drop else '--release'}: no label is held for issue {min(unknown)}")
    chosen = [number for number in held if "all" in named or str(number) in named]
    if drop:
        with engine.begin() as connection:
            drop_held_labels(connection, chosen)
        print(f"Issues whose labels are dropped: {len(chosen)}.")
        return
    with engine.begin() as connection:
        for number in chosen:
            RELEASED_LABELS.of(str(number)).set(connection, True)
            add_job(connection, triage_job(f"release:{number}:{now()}", number))
    print(f"Issues whose labels are released: {len(chosen)}. A worker adds those that still fit.")
    print("A locked issue's labels stay held until it is unlocked, or you drop them.")
