"""Cutting a Bash script into statements and words."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\\.|\S)+""", re.DOTALL)
# The grammar takes this keyword for a program, and the compound statement for its arguments.
_TIME = re.compile(rb"\btime(?= +(?:[{(]|for |while |if ))")
# The parser needs time by the square of a script's length, and memory by the square of a pipeline's.
_MOST_BYTES, _MOST_PIPES = 16_000, 500


def words(statement: str) -> list[str]:
    """The words with their quotes. Unlike the parser, it accepts crash dumps and `<placeholders>`."""
    return _WORD.findall(statement)


def split_statements(script: str) -> list[str]:
    """Cut at line ends, `;` and `&&`, without comments.

    A loop, a pipeline, a list with `||` and a here-document stay whole, and so does a script that is
    very long or not valid Bash.
    """
    text = script.encode(errors="replace")
    if _bounded(text) != text or (root := _parse(text)).has_error:
        return [script.strip()]
    pieces, start = [], 0
    for node in root.children:
        if node.type == "&" or (node.next_sibling and node.next_sibling.type == "&"):
            continue  # a background process would end with its statement's sandbox
        if node.type == "comment" and text[start : node.start_byte].strip():
            continue
        if node.is_named and node.type != "comment":
            for joint in _joints(node):
                pieces.append(text[start : joint.start_byte])
                start = joint.end_byte
            pieces.append(text[start : node.end_byte])
        start = node.end_byte
    statements = (piece.decode().strip().strip("\\").strip() for piece in [*pieces, text[start:]])
    return [statement for statement in statements if statement]


def has_here_document(statement: str) -> bool:
    return "<<" in statement and any(
        node.type == "heredoc_start" for node in _descendants(_parse(statement.encode(errors="replace")))
    )


def _bounded(text: bytes) -> bytes:
    return b"|".join(text[:_MOST_BYTES].split(b"|")[:_MOST_PIPES])


def _parse(text: bytes) -> Node:
    return Parser(_BASH).parse(_TIME.sub(b"    ", _bounded(text)) + b"\n").root_node


def _joints(node: Node) -> list[Node]:
    """The `&&` at which a list can be cut. It nests to the left, below any redirection of its last part."""
    operators = []
    while node.type in ("list", "redirected_statement"):
        operators += [child for child in node.children if child.type in ("&&", "||")]
        node = node.children[0]
    return operators[::-1] if all(one.type == "&&" for one in operators) else []


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.children
