import pytest

from bot.llvm.crashes import read_crash


def test_a_windows_stack_gives_the_names_that_a_linux_stack_does():
    symbol = "_ZN5clang8ParseASTERNS_4SemaEbb"
    windows = rf"0x00007FF84DD41413, clang.dll(0x00007FF84C4D0000) + 0x13 byte(s), {symbol}() + 0x2 byte(s)"
    linux = " #4 0x00007f2b1c0d1413 clang::ParseAST(clang::Sema&, bool, bool) (/lib/libclang-cpp.so+0x13)"
    assert read_crash(windows).frames == read_crash(linux).frames == ("clang::ParseAST",)


@pytest.mark.parametrize(
    ("lines", "stage"),
    [
        ("1.\ta.c:1:5: current parser token 'x'", "parser"),
        ("1.\t<eof> parser at end of file\n2.\tPer-file LLVM IR generation", "ir_generation"),
        ("1.\t<eof> parser at end of file\n2.\tOptimizer", "optimizer"),
        ("0.\tProgram arguments: bin/opt a.ll\n1.\tRunning pass 'Early CSE' on function '@f'", "optimizer"),
        ("0.\tProgram arguments: bin/llc a.ll\n1.\tRunning pass 'Early CSE' on function '@f'", "backend"),
        ("0.\tProgram arguments: clang a.c", None),
    ],
)
def test_a_stack_dump_tells_the_stage(lines, stage):
    assert read_crash(f"Stack dump:\n{lines}").stage == stage
