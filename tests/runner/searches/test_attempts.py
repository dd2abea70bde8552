"""Which of a plan's attempts gives the verdict, and what the result says of it."""

from tests.support.reruns import fence

DUMP = fence("Stack dump:\n0.\tProgram arguments: clang -cc1 -triple aarch64-linux-gnu a.c")
MAIN = "int main(void) { return 0; }"


def report(condition, command, rest=MAIN):
    source = f"#if {condition}\n#pragma clang __debug crash\n#endif\n{rest}"
    return fence(source, "c") + fence(f"$ {command}")


def codes(result):
    return [one.code for one in result.notes]


def test_a_command_that_works_as_written_is_not_changed(reproduce):
    body = report("__clang_major__ >= 19 && !__aarch64__", "clang -c a.c") + DUMP
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert (result.verdict, result.notes) == ("reproduced", ())
    assert result.runs[-1].log.startswith("$ clang -c a.c\n")


def test_a_changed_command_is_disclosed(reproduce):
    body = report("__clang_major__ >= 19 && __aarch64__", "clang -c a.c") + DUMP
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert (result.verdict, codes(result)) == ("reproduced", ["changed_command"])
    assert "clang --target=aarch64-linux-gnu -c a.c" in result.disclosures[0]


def test_a_good_side_that_only_fails_to_link_is_compiled_without_linking(reproduce):
    body = report("__clang_major__ >= 19", "clang a.c", rest="int x;")
    result = reproduce("clang crashes", body, good="15", bad="19")
    assert [run.outcome for run in result.runs] == ["ok", "crash"]
    assert (result.verdict, codes(result)) == ("reproduced", ["changed_command"])


def test_a_changed_command_does_not_clear_what_the_reporters_own_showed(reproduce):
    result = reproduce("clang crashes", report("!__aarch64__", "clang -c a.c") + DUMP, good="15", bad="19")
    assert (result.verdict, result.why.code) == ("inconclusive", "good_shows_it_too")


def test_a_crash_on_this_machines_target_does_not_stand_for_the_reported_back_ends(reproduce):
    result = reproduce("[RISC-V] clang crashes", report("!__riscv", "clang -c a.c"), bad="22")
    assert (result.verdict, codes(result)) == ("not_reproduced", ["changed_command"])
