"""What an offloaded program prints, in a report or in a rerun."""

import re
from collections.abc import Iterable

from bot.llvm.crashes import crash_message

SEGMENTATION_FAULT = "segmentation fault"
# The prefix is `Libomptarget` up to release 17.
RUNTIME_FAILS = re.compile(r"omptarget (?:fatal error|error:|message:)")

_PREFIX = re.compile(r"^\W*(?:(?:lib)?omptarget|plugininterface)\W* (?:fatal )?(?:error|message)(?: \d+)?:")
_ADDRESS = re.compile(r"\b0x[0-9a-f]+|\(nil\)")
# The runtime ends with these lines whatever went wrong, and a shell adds its own.
_AFTER_ANY_FAILURE = re.compile(
    r"""call\ to\ \w+\ (?:failed|returned\ null) | failed\ to\ process\ data | consult\ http
      | run\ with\ libomp
      | source\ location\ information | failure\ of\ target\ construct | offloading\ is\ mandatory | \ info:
      | executing\ target\ region\ abort | \baborted\b | core\ dumped | segmentation\ fault | ^make\b""",
    re.VERBOSE,
)


def telling_messages(lines: Iterable[str]) -> list[str]:
    """In lower case, and without what differs between releases and runs."""
    assertions = (found[1] if (found := crash_message(line)) else line for line in lines)
    plain = (" ".join(_ADDRESS.sub("0x", _PREFIX.sub("", line.lower())).split()) for line in assertions)
    return [line.rstrip(".") for line in plain if line.strip(".") and not _AFTER_ANY_FAILURE.search(line)]
