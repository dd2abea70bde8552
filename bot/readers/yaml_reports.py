"""Reports that were saved as YAML, with GitHub's names for the fields."""

import re

import yaml

from bot.readers.github_json import issues_in

_START = re.compile(r"""(?:(?:[#%].*|--- *)?\n)*+(?=(?:-\s+)?["']?[\w-]+["']?:\s)""")
_REPORT_KEY = re.compile(r"""^[ -]*["']?(title|body)["']?:\s""", re.MULTILINE)
_PLAIN_KEY = re.compile(r"[a-z_][\w-]*")


def read_yaml(text: str) -> list[tuple[str, object]] | None:
    """Each report with its place. None for text, whose title may also read as a key: "clang: crash"."""
    text = re.sub(r"(?s)\A\s*```(?:ya?ml)? *(\n.*\n)```\s*\Z", r"\1", text)
    if not (start := _START.match(text)):
        return None
    first_document = text[start.end() :].partition("\n---")[0]
    is_report = len(set(_REPORT_KEY.findall(first_document))) == 2
    try:
        documents = list(filter(None, yaml.safe_load_all(text)))
        # A few aliases can stand for a tree that is too large to walk.
        has_aliases = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        if not is_report:
            return None
        place = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise ValueError(f"not valid YAML{place}; a value with [ or : needs quotes") from None
    values = [value for one in documents for value in (one if isinstance(one, list) else [one])]
    has_front_matter = start[0].startswith("---") and "\n---" in text[start.end() :]
    if not is_report and (has_front_matter or not all(_is_data(one, start[0]) for one in values)):
        return None
    if has_aliases:
        raise ValueError("YAML with aliases; save it as JSON")
    found = [issue for value in values for issue in issues_in(value, "YAML")]
    return [(f"item {position}", issue) for position, issue in enumerate(found, 1)]


def _is_data(value: object, comments: str) -> bool:
    """A comment may be a Markdown heading, and a line or two with a colon may be prose."""
    if not isinstance(value, dict):
        return False
    # YAML reads the key `on` as True.
    if not all(key is True or _PLAIN_KEY.fullmatch(str(key)) for key in value):
        return False
    is_nested = any(isinstance(one, dict) for one in value.values())
    return "title" in value or ("#" not in comments and (len(value) > 2 or is_nested))
