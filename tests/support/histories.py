"""Small invented histories."""

import random

from bot.model.report import Report

UNRELATED = [
    (
        "clang-format breaks trailing comments in enums",
        "Comments after an enumerator move to their own line.",
    ),
    ("lld rejects a linker script with OVERLAY", "GNU ld accepts the script and places both sections."),
    ("lldb cannot print a std::optional", "The formatter shows raw bytes since the layout changed."),
    ("Typo in the language reference", "The section on atomics spells acquire wrongly."),
    ("libc++ ranges::zip lacks a deduction guide", "The standard requires one for viewable ranges."),
    ("clangd offers no completion after a designator", "Typing a dot inside braces lists nothing."),
    ("llvm-objcopy drops the debug link", "Stripping twice removes the section that names the symbols."),
    ("False warning about an unused lambda capture", "The capture is needed in a discarded branch."),
    ("TableGen accepts a field defined twice", "A record silently takes the second definition."),
    ("The sanitizer runtime does not build on musl", "A header that only glibc ships is included."),
]

# Words that go with a label, for teaching a model.
SUBJECTS = {
    "lld": "linker relocation section symbol archive script segment",
    "lldb": "debugger breakpoint watchpoint stepping formatter backtrace process",
    "clang-format": "indent braces comment alignment column penalty wrapping",
}
_FILLER = "wrong broken unexpected sometimes trunk release windows linux option input output large small"


def unrelated(first=1):
    return [Report(number=first + n, title=title, body=body) for n, (title, body) in enumerate(UNRELATED)]


def about(label, number, labels=None):
    """An issue in the words of one of SUBJECTS."""
    chance = random.Random(number)
    title, body = (
        " ".join(chance.sample(SUBJECTS[label].split(), 3) + chance.sample(_FILLER.split(), 3))
        for _ in range(2)
    )
    return Report(number=number, title=title, body=f"The {body}.", labels=labels)


def labelled(count, first=1):
    """Issues on each subject in turn, with the right label."""
    names = list(SUBJECTS)
    return [about(names[n % 3], n, (names[n % 3],)) for n in range(first, first + count)]
