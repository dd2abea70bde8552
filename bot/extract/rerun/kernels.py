"""Which of a report's kernels it complains of."""

import re
from collections.abc import Iterable, Iterator

from bot.extract.document import Document
from bot.extract.spans import capped
from bot.llvm.kernel_names import function_of, is_reported
from bot.llvm.symbols import readable_name
from bot.model.facts import Facts

_MOST = 20
_ARGUMENTS = r"<(?!<)(?:[^<>`\n]|<(?:[^<>`\n]|<[^<>`\n]{0,200}>){0,200}+>){0,200}+>"
_PART = rf"[A-Za-z_][\w$]*+(?:{_ARGUMENTS})?"
_NAME = re.compile(rf"(?<![\w/.-])(?>{_PART}(?:::{_PART})*)(?!(?!\.kd)[./-]\w)")
_CLAUSE_END = re.compile(r"[.;]\s|,? \b(?:but|while|whereas|unlike)\b|, (?:and )?not\b(?= `)")
_IS_SPARED = re.compile(
    r"unchanged|unaffected|identical|\b(?:is|are) (?:fine|ok)|the same (?!in|happens|for|goes|problem|issue)"
    r"|the same$|\bno (?:change|difference|regression)|(?:n't|\bnot) (?:change|affect|regress)"
)
_COMPLAINS = re.compile(
    r"regress|slow|spill|increas|grew|grow|drop|worse|affected|→|->|\d to \d|^\s*[-*] "
    r"|\b(?:more|fewer|higher|lower|also|too|as well)\b",
    re.MULTILINE,
)
_DETERMINER = re.compile(r"\b(?:the|this|that|an?|my|our|each|following|reduced|simple|small|to) $", re.I)


def read_reported_kernels(document: Document, facts: Facts) -> tuple[str, ...]:
    """Those that its sentences blame, or else those in its pasted output, as fully as it names them.

    That the pasted code defines a kernel does not make it the reported one.
    """
    functions = {function_of(kernel.symbol) for kernel in facts.kernels}
    if not functions:
        return ()
    code = "\n".join(source.text for source in facts.reproducer.sources)
    defined = {function_of(kernel.symbol) for kernel in facts.kernels if kernel.symbol in code}
    blocks = [block for block in document.abridged if block.source in ("title", "body")]
    prose = [block.text for block in blocks if block.kind == "prose"]
    clauses = [one for text in prose for one in _CLAUSE_END.split(text) if not _IS_SPARED.search(one.lower())]
    complaints = [one for one in clauses if _COMPLAINS.search(one.lower())]
    typed = "\n".join([code, *facts.reproducer.commands])
    lines = (line for block in blocks if block.kind != "prose" for line in block.text.splitlines())
    output = [line for line in capped(lines) if line.strip("$ ") not in typed]
    blamed, spoken_of, printed = (
        list(dict.fromkeys(capped(_names(texts, functions, defined))))
        for texts in (complaints, clauses, output)
    )
    elsewhere = [] if defined else [kernel.symbol for kernel in facts.kernels]
    names = blamed or spoken_of or printed or elsewhere
    # The title may say `scale`, and a profile `scale<double>`.
    fuller = (_fuller(name, spoken_of) or _fuller(name, printed) or [name] for name in names[:_MOST])
    return tuple(dict.fromkeys(one for group in fuller for one in group))[:_MOST]


def _names(texts: Iterable[str], functions: set[str], defined: set[str]) -> Iterator[str]:
    for text in texts:
        for found in _NAME.finditer(text):
            name = found[0]
            if not any(word in name for word in functions) or function_of(name) not in functions:
                continue
            # "This test" and "the reduction kernel" may only describe the pasted code.
            is_a_word = name.isalpha() and _DETERMINER.search(
                text[max(0, found.start() - 12) : found.start()]
            )
            is_called_a_kernel = text.startswith((" kernel", " function"), found.end())
            if not is_a_word or (is_called_a_kernel and (name in defined or not defined)):
                yield name


def _fuller(name: str, others: Iterable[str]) -> list[str]:
    length = len(readable_name(name))
    return [one for one in others if len(readable_name(one)) > length and is_reported(one, [name])]
