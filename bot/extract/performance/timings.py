"""Runs every reader of timings over a report, each on the lines that no earlier one took."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from bot.extract.document import Document
from bot.extract.lines import Line
from bot.extract.performance.build_labels import LABEL_WIDTH
from bot.extract.performance.candidates import CandidateGroup
from bot.extract.performance.grids import Grid
from bot.extract.performance.outputs import LoneFigure, compare_outputs, figure_in, split_outputs
from bot.extract.performance.prose_figures import in_the_unit_before, levels_in
from bot.extract.performance.prose_pairs import read_pairs, read_unitless_pairs
from bot.extract.performance.series import FoundSeries
from bot.extract.performance.stated_ratios import amounts_in, read_statements
from bot.extract.performance.tables import read_table
from bot.llvm.profiles import read_profile
from bot.llvm.profiles.nvidia import is_nvprof_row
from bot.llvm.profiles.quantities import COST, Quantity, Unit, unit_in

_TIMES_A_COMMAND = ("time", "perf", "hyperfine")
# The limit for the body and for each reply. Figures are slow to judge, and only logs have more.
_MOST_FIGURES = 2000


def find_comparisons(
    document: Document, grids: Sequence[Grid], series: FoundSeries | None, decimal_comma: bool
) -> list[CandidateGroup]:
    """In the order of the text."""
    lines = document.lines
    figures = list(_profile_figures(lines))
    profiled = {
        f.quantity.value: (f.quantity.unit, f.name) for f in figures if f.name and f.scope == "kernel"
    }
    taken = {figure.where.number for figure in figures}
    taken.update(line.number for line in lines if is_nvprof_row(line.text))
    findings: list[CandidateGroup] = []
    if series:
        taken.update(line.number for line in series.lines)
        findings.append([series.step] if series.step else [])
    for grid in grids:
        numbers = [row.line.number for row in grid.rows]
        if not taken.isdisjoint(numbers):
            taken.update(numbers)
            continue
        finding, table_figures = read_table(grid, decimal_comma)
        if finding or table_figures:
            findings.append(finding)
            figures += table_figures
            taken.update([grid.header.line.number, *numbers])
    rest = [sentence for sentence in document.sentences if sentence.number not in taken]
    sentence_findings, sentence_figures = _read_sentences(rest, profiled, decimal_comma)
    findings += sentence_findings
    has_wall_time = any(figure.is_whole_run for figure in figures)
    figures += [figure for figure in sentence_figures if figure.key != "user" or not has_wall_time]
    runs = split_outputs(lines, {figure.where.number for figure in figures})
    findings += compare_outputs(figures, runs)
    return sorted(filter(None, findings), key=lambda found: (found[0].where.number, found[0].where.start))


def _read_sentences(
    sentences: Sequence[Line], profiled: Mapping[float, tuple[Unit, str]], decimal_comma: bool
) -> tuple[list[CandidateGroup], list[LoneFigure]]:
    findings: list[CandidateGroup] = []
    figures: list[LoneFigure] = []
    read: Counter[str] = Counter()
    caption = ""
    for sentence in sentences:
        if read[sentence.source] > _MOST_FIGURES:
            continue
        levels = levels_in(sentence.text, decimal_comma, caption)
        if not levels and sentence.text.strip():
            caption = sentence.text[-LABEL_WIDTH:]
        if levels:
            pairs = list(read_pairs(sentence, levels, decimal_comma))
        else:
            pairs = list(read_unitless_pairs(sentence, profiled))
        if not (levels or pairs) and figures and figures[-1].where.number == sentence.number:
            levels = in_the_unit_before(sentence.text, figures[-1].quantity, decimal_comma)
        if not pairs:
            figures += filter(None, (figure_in(sentence, level) for level in levels[:2]))
        amounts = amounts_in(sentence.text)
        findings += read_statements(sentence, amounts)
        findings += pairs
        read[sentence.source] += len(levels) + len(pairs) + len(amounts)
    return findings, figures


def _profile_figures(lines: Sequence[Line]) -> Iterator[LoneFigure]:
    for entry in read_profile("\n".join(line.raw for line in lines)):
        quantity = Quantity(entry.value, unit_in(f"({entry.unit})") or COST)
        where = lines[entry.line]
        if entry.tool in _TIMES_A_COMMAND:
            # zsh prints the command on the same line as its time.
            label = where.text[:LABEL_WIDTH] if "% cpu" in where.text else entry.name
            yield LoneFigure(quantity, where, label, "command", None, entry.scope, is_whole_run=True)
        else:
            # An OpenMP kernel's symbol holds a device and a file id, which change between builds.
            key = entry.name.split("_", 6)[-1] if entry.name.startswith("__omp_offloading_") else entry.name
            yield LoneFigure(quantity, where, entry.name, key, entry.name, entry.scope, is_row=True)
