"""Texts of GitHub's largest size are read within a memory limit. A child reads them, as it might die."""

import subprocess
import sys

import pytest

from bot.llvm.shell import has_here_document, split_statements

READ = """
import resource, sys
from bot.extract.displayed import displayed
from bot.llvm.shell import has_here_document, split_statements
from bot.model.report import Report
from bot.triage.understand import understand

resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
text = sys.stdin.read()
print(len(split_statements(text)), has_here_document(text), 0 < len(displayed(text)) < 2**21)
print(understand(Report(title="It is 30% slower", body=text)).facts.slowdown)
"""
TEXTS = {
    "a pipeline": "a|" * 32_000,
    "a pipeline after a redirection": "cat <<<a |" + "a|" * 7_000,
    "a long address, often used": f"[a]: {'b' * 30_000}\n\n" + "[a] " * 8000,
    "tables with short rows": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "1\n" * 250 + "\n") * 42,
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_large_text_is_read_in_bounded_memory(name):
    done = subprocess.run([sys.executable, "-c", READ], input=TEXTS[name], capture_output=True, text=True)
    assert done.stdout.split() == ["1", "False", "True", "1.3"], done.stderr[-500:]


def test_a_very_long_script_stays_whole():
    script = "cat > a.c <<EOF\n" + "int a;\n" * 9000 + "EOF\nclang a.c"
    assert split_statements(script) == [script]
    assert has_here_document(script)
