"""The Jinja2 environment. HTML templates escape by themselves; Markdown ones use `code` and `fenced`."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from bot.llvm.symbols import readable_name
from bot.model.affected_builds import turns
from bot.model.notes import TEMPLATES
from bot.render import affected_builds, figures, markdown, rerun, suite


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(["html", "svg"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(
        code=markdown.code,
        fenced=markdown.fenced,
        one_line=markdown.one_line,
        quiet_url=markdown.quiet_url,
        worded=rerun.worded,
        affected=affected_builds.affected,
        build_name=affected_builds.build_name,
        stretches=affected_builds.stretches,
        turns=turns,
        change_table=rerun.change_table,
        other_cliffs=rerun.other_cliffs,
        spelled=rerun.spelled,
        repeat_command=rerun.repeat_command,
        kernel_name=readable_name,
        failure=rerun.failure,
        times=figures.times,
        quantity=figures.quantity,
    )
    jinja.globals.update(as_code=markdown.code, suite=suite)
    return jinja


def render(template: str, /, **values: object) -> str:
    return environment().get_template(template).render(values).strip() + "\n"
