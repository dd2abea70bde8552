"""Just enough of Bash's grammar to cut a script into statements and words."""

import re
from collections.abc import Iterator

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\\."""
_WORD = re.compile(rf"(?:{_QUOTED}|\S)+", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<comment>(?<!\S)\#[^\n]*)
       | (?<!<)<<-?\ *['"]?(?P<heredoc>\w+)['"]?
       | (?P<operator>;;|&&|\|\||[;\n|()])
       | (?:{_QUOTED}|[^\s;&|()<])+""",
    re.VERBOSE | re.DOTALL,
)
_OPENERS = ("if", "for", "while", "until", "case", "{")
_CLOSERS = ("fi", "done", "esac", "}")
_BEFORE_A_COMMAND = ("then", "do", "else", "time", "!", "if", "while", "until", "{")


def words(statement: str) -> list[str]:
    """As typed, with their quotes."""
    return _WORD.findall(statement)


def split_statements(script: str) -> list[str]:
    """Cut at line ends, `;` and `&&`. A loop, a pipeline or a here-document stays whole."""
    statements = []
    for start, end, joints in _lists(script):
        cuts = [start, *(at for joint in joints for at in (joint, joint + 2)), end]
        statements += [script[a:b].strip() for a, b in zip(cuts[::2], cuts[1::2], strict=True)]
    return [statement for statement in map(_without_comment, statements) if statement]


def _without_comment(statement: str) -> str:
    """Words are added to the end of a one-line statement, where a comment would swallow them."""
    comment = next((token for token in _TOKEN.finditer(statement) if token["comment"]), None)
    return statement[: comment.start()].rstrip() if comment and "\n" not in statement else statement


def _lists(script: str) -> Iterator[tuple[int, int, list[int]]]:
    """Each top-level list of commands, with the places of the `&&` at which it can be cut."""
    start = at = blocks = parentheses = 0
    joints: list[int] = []
    delimiter, previous, whole = None, "\n", False
    while token := _TOKEN.search(script, at):
        text, at = token[0], token.end()
        if token["comment"]:
            continue
        if text == "\n" and delimiter:
            closing = re.compile(rf"^\s*{delimiter}$", re.MULTILINE).search(script, at)
            at, delimiter, previous = closing.end() if closing else len(script), None, "word"
            continue
        at_top = not blocks and not parentheses
        if token["heredoc"]:
            delimiter, whole = token["heredoc"], True
        elif text == "(":
            parentheses += 1
        elif text == ")":
            parentheses = max(0, parentheses - 1)  # a pattern of `case` has no opening one
        elif not token["operator"] and (previous in "\n;;&&||()" or previous in _BEFORE_A_COMMAND):
            blocks = max(0, blocks + (text in _OPENERS) - (text in _CLOSERS))
        elif at_top and text == "||":
            whole = True
        elif at_top and text == "&&":
            joints.append(token.start())
        elif at_top and text in "\n;" and not delimiter and previous not in ("&&", "||", "|"):
            yield start, token.start(), [] if whole else joints
            start, joints, whole = at, [], False
        previous = text
    yield start, len(script), [] if whole else joints
