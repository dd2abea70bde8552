"""The `llvm-triage` command."""

import importlib
import pkgutil
import sys

import typer

import bot.cli.commands
from bot.github.errors import GitHubError
from bot.model.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Triage GPU and OpenMP regression reports of llvm-project.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for found in pkgutil.iter_modules(bot.cli.commands.__path__):
        module = importlib.import_module(f"bot.cli.commands.{found.name}")
        if isinstance(module.command, typer.Typer):
            app.add_typer(module.command, name=found.name)
        else:
            app.command(found.name.rstrip("_"))(module.command)
    return app


def main() -> None:
    try:
        build_app()()
    except InputError as error:
        print(f"llvm-triage: {error}", file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:
        remedy = "A runner's installation has only `toolchains`; the other commands need the whole package"
        print(f"llvm-triage: {error.name} is not installed. {remedy}.", file=sys.stderr)
        sys.exit(1)
    except GitHubError as error:
        print(f"llvm-triage: {error}", file=sys.stderr)
        sys.exit(1)
