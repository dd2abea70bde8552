"""A compiler's error messages, in a report or in a rerun."""

import re
from difflib import SequenceMatcher

_ERROR = re.compile(
    r"""^(?:\S[^\n]{0,300}?:\ )?(?:fatal\ )?error:\ ([^\n]+)
      | (undefined\ reference\ to\ [^\n]+)""",
    re.MULTILINE | re.VERBOSE,
)
_DRIVER_SUMMARY = re.compile(r"command failed|unable to execute command|ld returned|^Semantic errors in ")
_SET_UP = re.compile(
    r"""file\ not\ found | no\ such\ file | no\ input\ files | cannot\ find | could\ not\ open
      | unknown\ argument | unsupported\ (?:option|argument) | invalid\ value\ '[^']*'\ in\ '-
      | unknown\ target | unknown\ (?:\w+\ )?pass | unable\ to\ find
      | unknown\ command\ line\ argument | does\ not\ refer\ to\ a\ registered | unregistered\ dialect
      | custom\ op\ .*\ is\ unknown | is\ not\ supported\ for\ (?:this\ )?target | invalid\ arch\ name
      | unsupported\ (?:cuda|hip)\ gpu\ architecture | invalid\ target\ id
      | cannot\ determine\ \w+\ architecture | no\ library\ ' | unable\ to\ (?:get|create)\ target""",
    re.IGNORECASE | re.VERBOSE,
)
# The compiler's own failure, worded as an error in the user's code. Reporters call it a crash.
_INTERNAL = re.compile(
    r"""^loc\( | verification\ of | verif(?:y|ier) | not\ yet\ implemented | lowering | internal\ error
      | failed\ to\ (?:create|legalize|translate|convert) | translation\ failed | ran\ out\ of\ registers
      | in\ backend | cannot\ compile\ this""",
    re.IGNORECASE | re.VERBOSE,
)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_PARTICULARS = re.compile(r"['`‘][^'’]*['’]|\[-W[^\]]*\]|\d+")
_MAX_ERRORS = 20


def read_errors(text: str) -> tuple[str, ...]:
    found = (error or link for error, link in _ERROR.findall(_COLOURS.sub("", text)))
    messages = (message.strip()[:300] for message in found if not _DRIVER_SUMMARY.search(message))
    return tuple(dict.fromkeys(messages))[:_MAX_ERRORS]


def errors_in_title(title: str) -> tuple[str, ...]:
    """A title quotes a message after `error:`, or else a fixed one of flang's without any mark."""
    found = re.search(
        r"\berror: ([^`\"]{15,300})"
        r"|(verification of lowering to FIR failed|failed to create the LLVM module)",
        title,
    )
    return ((found[1] or found[2]).strip(),) if found else ()


def is_set_up_error(message: str) -> bool:
    """Whether a header, an input or an option was missing, so that the code was never compiled."""
    return bool(_SET_UP.search(message))


def is_link_error(message: str) -> bool:
    return bool(re.match(r"undefined (?:reference|(?:hidden )?symbol)|duplicate symbol|relocation ", message))


def is_internal_error(message: str) -> bool:
    return bool(_INTERNAL.search(message))


def same_error(one: str, other: str, likeness: float = 0.7) -> bool:
    """A fuzzy match, since reduction changes names and numbers, and releases change the wording."""
    return SequenceMatcher(None, _PARTICULARS.sub("", one), _PARTICULARS.sub("", other)).ratio() >= likeness
