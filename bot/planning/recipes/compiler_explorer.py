"""The files and flags in a Compiler Explorer state. Any key may be absent."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from bot.model.facts import Source
from bot.planning.recipes.languages import SUFFIXES, language_of

_LANGUAGES = {"openclc": "opencl", "objc": "objective-c", "objc++": "objective-c++", "llvm_mir": "mir"}
_LLVM_COMPILER = re.compile(r"clang|llc|opt|flang|^ir")


class _Compiler(BaseModel):
    id: str | None = None
    options: str | None = None


class _Executor(BaseModel):
    compiler: _Compiler = _Compiler()


class _Pane(BaseModel):
    compilers: list[_Compiler] = []
    executors: list[_Executor] = []

    def all_compilers(self) -> Iterator[_Compiler]:
        yield from self.compilers
        yield from (executor.compiler for executor in self.executors)


class _Session(_Pane):
    language: str | None = None
    source: str = ""
    filename: str | None = None
    conformanceview: _Pane | bool | None = None

    def all_compilers(self) -> Iterator[_Compiler]:
        yield from super().all_compilers()
        if isinstance(self.conformanceview, _Pane):
            yield from self.conformanceview.all_compilers()


class _TreeFile(BaseModel):
    filename: str = ""
    content: str = ""
    included: bool = Field(True, alias="isIncluded")


class _Tree(_Pane):
    files: list[_TreeFile] = []


class _State(BaseModel):
    sessions: list[_Session] = []
    trees: list[_Tree] = []


def read_state(data: Any) -> tuple[list[Source], str, str]:
    """The sources, the tool (`clang` for any compiler, `opt` or `llc`) and its options.

    Raises ValueError if the data is not such a state.
    """
    state = _State.model_validate(data)
    pane: _Pane
    if state.trees:
        pane = state.trees[0]
        files = [file for file in state.trees[0].files if file.included and file.filename]
        sources = [
            Source(text=one.content, name=one.filename, language=language_of(one.filename)) for one in files
        ]
    elif state.sessions:
        pane = session = next((one for one in state.sessions if any(one.all_compilers())), state.sessions[0])
        language = _LANGUAGES.get(session.language or "", session.language or "c++")
        sources = [Source(text=session.source, language=language)] if language in SUFFIXES else []
    else:
        return [], "clang", ""
    compilers = list(pane.all_compilers())
    chosen = min(compilers, key=lambda one: not _LLVM_COMPILER.search(one.id or ""), default=_Compiler())
    tool = next((name for name in ("opt", "llc") if (chosen.id or "").startswith(name)), "clang")
    return sources, tool, chosen.options or ""
