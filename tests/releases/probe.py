"""Describes whichever version of `bot` is first on the path: python probe.py FUNCTION < arguments.json

It finds things by name and imports nothing from `tests`, so it works on any release's layout.
"""

import asyncio
import importlib
import inspect
import json
import re
import subprocess
import sys

import typer
from aiohttp.test_utils import TestClient, TestServer
from typer.testing import CliRunner

_ENTRANCES = ("bot.runner.__main__", "bot.api", "bot.cli", "bot.web.app", "bot.store.database")
_REPORT = "The OpenMP kernel got slower\n\nIt took 2 s with LLVM 18 and takes 3 s with LLVM 19."


def encode_plans(plans):
    return [_find("encode_plan")(_find("Plan").model_validate(plan)) for plan in plans]


def read_results(texts):
    """The verdict of each, as a server reads it."""
    read = _find("decode_result", required=False) or _find("Result").model_validate_json
    return [read(text).verdict for text in texts]


def schemas():
    return {name.lower(): _find(name).model_json_schema() for name in ("Plan", "Result")}


def surface():
    """One line for each promise, so that an addition only adds lines. It needs a scratch DATABASE_URL."""
    parts = (_api(), _commands(), _runner_flags(), _settings(), _json_keys(), asyncio.run(_web()))
    return sorted({line for part in parts for line in part})


def _find(name, required=True):
    for entrance in _ENTRANCES:
        importlib.import_module(entrance)
        for module_name, module in list(sys.modules.items()):
            found = vars(module).get(name) if module_name.startswith("bot.") else None
            if found and found.__module__ == module_name:
                return found
    assert not required, f"nothing is called {name} any more; teach the probe its new name"
    return None


def _api():
    api = importlib.import_module("bot.api")
    for name in api.__all__:
        offered = getattr(api, name)
        yield f"api {name}"
        if not inspect.isclass(offered):
            yield from _signature(f"api {name}", offered)
            continue
        yield from (f"api {name} is {base.__name__}" for base in offered.__mro__[:-1] if _is_foreign(base))
        if offered is api.Report:  # a decision's nested keys are among those of `analyze --json`
            yield from _keys(f"api {name}", offered)
        for owner in (base for base in offered.__mro__ if not _is_foreign(base)):
            yield from (f"api {name}.{field}" for field in inspect.get_annotations(owner) if field[0] != "_")
            for member, value in vars(owner).items():
                is_public = member[0] != "_" or member in ("__init__", "__enter__", "__exit__")
                if is_public and inspect.isfunction(value):
                    yield from _signature(f"api {name}.{member}", value)
                elif is_public and isinstance(value, property):
                    yield f"api {name}.{member}"
    yield from _signature("api Report", api.Report)


def _is_foreign(base):
    return not base.__module__.startswith("bot.")


def _signature(subject, function):
    every = inspect.signature(function).parameters.values()
    parameters = [one for one in every if one.name != "self" and one.name[0] != "_"]
    yield f"{subject} requires ({', '.join(one.name for one in parameters if one.default is one.empty)})"
    for place, one in enumerate(parameters):
        yield f"{subject} takes {one.name}"
        if one.kind is one.POSITIONAL_OR_KEYWORD:
            yield f"{subject} takes {one.name} in place {place}"


def _commands():
    for name, command in typer.main.get_command(_find("build_app")()).commands.items():
        yield f"command {name} requires {sum(one.required for one in command.params)} arguments"
        for option in (one for one in command.params if one.param_type_name == "option"):
            usage, _ = option.get_help_record(typer.Context(command))
            choices = re.findall(r"\w+(?=\|)|(?<=\|)\w+", usage)
            for flag in (*option.opts, *option.secondary_opts):
                yield f"command {name} {flag}{'' if option.is_flag else ' VALUE'}"
                yield from (f"command {name} {flag} {one}" for one in choices)
                if option.multiple:
                    yield f"command {name} {flag} repeats"


def _runner_flags():
    usage = subprocess.check_output([sys.executable, "-m", "bot.runner", "--help"], text=True)
    yield from (f"runner {flag}" for flag in re.findall(r"--[\w-]+", usage))


def _settings():
    environment = _find("Environment")
    for name, field in environment.model_fields.items():
        yield f"variable {field.validation_alias or (environment.model_config['env_prefix'] + name).upper()}"
    yield from _keys("setting ", _find("Config"), with_values=True)
    yield from _keys("runner setting ", _find("RunnerSettings"), with_values=True)


def _json_keys():
    """The top level as it is printed. What is nested comes from the types, since a list may be empty."""
    outputs = {
        "analyze - --json": "Decision",
        "reproduce - --json": "Result",
        "reproduce - --plan --json": None,  # only its `format` is promised
        "digest --format json": "Digest",
    }
    for command, shape in outputs.items():
        done = CliRunner().invoke(_find("build_app")(), command.split(), _REPORT, catch_exceptions=False)
        yield from (f"json `{command}` prints {key}" for key in json.loads(done.stdout))
        yield from _keys(f"json `{command}` ", _find(shape)) if shape else ()
    CliRunner().invoke(_find("build_app")(), ["evaluate"], catch_exceptions=False)  # which imports its types
    yield from _keys("json `evaluate --json` ", _find("LabelScores"))


def _keys(subject, model, with_values=False):
    schema = model.model_json_schema(mode="validation" if with_values else "serialization")

    def walk(path, node):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        if "type" in node:
            yield f"{path}: {node['type']}"
        if with_values:
            yield from (f"{path} = {one}" for one in node.get("enum", [node.get("const")]) if one)
        for choice in node.get("anyOf", []) + node.get("oneOf", []):
            yield from walk(path, choice)
        for name, child in node.get("properties", {}).items():
            yield from walk(f"{path}.{name}", child)
        if "items" in node:
            yield from walk(f"{path}[]", node["items"])

    return walk(subject, schema)


async def _web():
    make_app, settings = _find("make_app"), _find("load_settings")()
    engine = _find("open_database")(settings.env.database_url)
    app = make_app(settings, engine)
    lines = [f"route {route.method} {route.resource.canonical}" for route in app.router.routes()]
    async with TestClient(TestServer(app, host="127.0.0.1")) as client:
        lines += [f"json /healthz {key}" for key in await (await client.get("/healthz")).json()]
        metrics = await (await client.get("/metrics")).text()
    engine.dispose()
    return lines + [f"metric {one}" for one in re.findall(r"^# TYPE (triage_.*)", metrics, re.MULTILINE)]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
