import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.llvm.symbols import kernel_name


def doubling(levels):
    """Each parameter is a template of the one before it, twice."""
    references = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:levels]
    return "_Z1f1AIiiE" + "".join(f"S_IS{one}_S{one}_E" for one in references)


@pytest.mark.parametrize("symbol", [doubling(15), doubling(22), doubling(36)])
def test_a_symbol_that_expands_too_far_stays_mangled_and_the_next_is_read(symbol):
    assert kernel_name(symbol) == symbol
    assert kernel_name(f"__omp_offloading_10_2f_{symbol}_l7") == symbol
    assert kernel_name(f"_Z{len(str(len(symbol))) + 1}k{len(symbol)}Pf") == f"k{len(symbol)}"


def test_a_few_levels_are_read():
    assert kernel_name(doubling(6)) == "f"


def test_threads_get_their_own_answers():
    names = [f"kernel{number:03}" for number in range(300)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(kernel_name, [f"_Z9{name}v" for name in names])) == names


def test_a_report_with_such_a_symbol_is_triaged():
    symbol = doubling(30)
    done = subprocess.run(
        [sys.executable, "-m", "bot", "analyze", "--json", "-"],
        input=f"[AMDGPU] Slower on gfx90a\n\nThe kernel `{symbol}` takes 3.1 ms instead of 2.0 ms.",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30)),
        capture_output=True,
        text=True,
        check=True,
    )
    decision = json.loads(done.stdout)
    assert "amdgpu" in decision["topics"]
    assert [kernel["name"] for kernel in decision["facts"]["kernels"]] == [symbol]
