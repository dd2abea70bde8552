from bot.llvm.crashes import read_crash


def test_a_windows_stack_gives_the_names_that_a_linux_stack_does():
    symbol = "_ZN5clang8ParseASTERNS_4SemaEbb"
    windows = rf"0x00007FF84DD41413, clang.dll(0x00007FF84C4D0000) + 0x13 byte(s), {symbol}() + 0x2 byte(s)"
    linux = " #4 0x00007f2b1c0d1413 clang::ParseAST(clang::Sema&, bool, bool) (/lib/libclang-cpp.so+0x13)"
    assert read_crash(windows).frames == read_crash(linux).frames == ("clang::ParseAST",)
