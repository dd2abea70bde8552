"""Names for a report's code blocks, which seldom carry the file names that its commands use."""

import re
from collections.abc import Sequence
from itertools import count, pairwise

from bot.llvm.shell import has_here_document, words
from bot.model.facts import Source
from bot.model.plan import File, is_inside
from bot.planning.recipes.languages import SUFFIXES, family_of, language_of
from bot.planning.recipes.statements import program_of, purpose_of

_PLACEHOLDERS = ("%s", "<source>", "<stdin>", "<file>", "$1")
# Other ways to write "the input goes here".
_GAP = re.compile(
    r"""(?<!\ -[oILBF])(?<!\ -MF)(?<!\ -include)(?<!\ -isystem)(?<!\ >)(?<!\ )\ +(?:<\ ?)?
        (?: [<{\[](?!source>|file>)[\w\ ./-]{0,30}(?:input|file|source|src|test|repro)[\w\ ./-]{0,30}[>}\]]
          | \$\{?(?:input|file|source|src)\w*\}? | (?<=<)%s )(?!\S)""",
    re.VERBOSE | re.IGNORECASE,
)
_NAMES_AN_OUTPUT = ("-o", ">", ">>", "-MF", "-MT", "-main-file-name")
_FAMILY_OF_TOOL = {"opt": "llvm", "ll": "llvm", "mlir": "mlir", "flang": "fortran", "amdflang": "fortran"}


class Binder:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = list(sources)
        self._files = {
            source.name: source for source in reversed(sources) if source.name and is_inside(source.name)
        }
        self._outputs: set[str] = set()

    @property
    def files(self) -> tuple[File, ...]:
        return tuple(File(name=name, text=source.text) for name, source in sorted(self._files.items()))

    def named(self, source: Source) -> Source:
        """With a name of its own, which is added to `files`."""
        name = next((name for name, known in self._files.items() if known is source), None)
        if name is None:
            suffix = SUFFIXES[source.language or "c"][0]
            names = (f"repro{number if number > 1 else ''}.{suffix}" for number in count(1))
            name = next(name for name in names if name not in self._files)
            self._files[name] = source
        return source.model_copy(update={"name": name})

    def input_of(self, statement: str) -> Source | None:
        """The first source that a bound statement names."""
        return next((self._files[word] for word in words(statement) if word in self._files), None)

    def bind(self, statement: str) -> str | None:
        """The statement on our files; None if it needs one that the report does not hold."""
        if has_here_document(statement) or (
            purpose_of(statement) != "tool" and program_of(statement) != "lli"
        ):
            self._outputs.update(re.findall(r"> *(\S+)", statement.partition("\n")[0]))
            return statement
        typed, bound, inputs = _without_its_gap(statement), [], 0
        for before, word in zip(["", *typed], typed, strict=False):
            plain = word.strip("\"'")
            is_file = language_of(plain) or _local(plain) in self._files
            is_source = plain in _PLACEHOLDERS or (is_file and not plain.startswith("-"))
            if before in _NAMES_AN_OUTPUT or plain.startswith(">"):
                word = _local(plain)
                self._outputs.add(word.lstrip(">"))
            elif (is_source or plain.endswith((".o", ".s", ".a"))) and _local(plain) in self._outputs:
                word, inputs = _local(plain), inputs + 1
            elif is_source:
                if not (
                    name := self._file_for(
                        plain.lstrip("<") if plain not in _PLACEHOLDERS else "", statement, inputs
                    )
                ):
                    return None
                word, inputs = name, inputs + 1
                self._outputs.update(f"{name.rpartition('.')[0]}.{made}" for made in "os")
            bound.append(word)
        if inputs:
            return " ".join(bound)
        if any(word.endswith((".o", ".a")) and word not in self._outputs for word in typed):
            return None
        if not (name := self._file_for("", statement, 0)):
            return None
        end = next((at for at, word in enumerate(bound) if word in ("-", "|", ">")), len(bound))
        return " ".join([*bound[:end], name, *bound[end + (bound[end : end + 1] == ["-"]) :]])

    def _file_for(self, path: str, statement: str, earlier_inputs: int) -> str | None:
        name = re.sub(r"[^\w.+-]", "_", _local(path))
        if name in self._files:
            return name
        family = family_of(language_of(name)) if name else _family_of_tool(program_of(statement))
        fitting = [source for source in self._sources if family_of(source.language) == family]
        if not name:
            fitting += [
                one for one in self._sources if one.language == "mir" and program_of(statement) == "llc"
            ]
            return self.named(fitting[0]).name if fitting else None
        unused = [source for source in fitting if not any(source is known for known in self._files.values())]
        # Reporters rename a lone test case between one command and the next.
        if not unused and (earlier_inputs or len(fitting) != 1):
            return None
        name = re.sub(r"\.bc$", ".ll", name)
        self._files[name] = (unused or fitting)[0]
        return name


def _without_its_gap(statement: str) -> list[str]:
    """The words, less a placeholder for the input. It stays if the command also names an input file."""
    rest = words(_GAP.sub("", statement, count=1))
    inputs = (word for before, word in pairwise(rest) if before not in _NAMES_AN_OUTPUT)
    return words(statement) if any(language_of(word) or word in _PLACEHOLDERS for word in inputs) else rest


def _family_of_tool(tool: str) -> str:
    return next((family for start, family in _FAMILY_OF_TOOL.items() if tool.startswith(start)), "c")


def _local(path: str) -> str:
    """Without the reporter's folders."""
    return (
        path if path.lstrip(">").startswith("/dev/") or path.startswith(">") else re.split(r"[\\/]", path)[-1]
    )
