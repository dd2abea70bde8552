import pytest


def remarks(vgprs, occupancy):
    lines = ["Function Name: stencil", f"    VGPRs: {vgprs}", f"    Occupancy [waves/SIMD]: {occupancy}"]
    return "```\n" + "".join(f"a.hip:3:1: remark: {line} [-Rpass-analysis]\n" for line in lines) + "```\n"


RESOURCES = {
    "assembly comments": (
        "```\n; -- Begin function saxpy\n; NumSgprs: 38\n; NumVgprs: 32\n; TotalNumVgprs: 32\n"
        "; ScratchSize: 0\n```",
        [("sgprs", None, 38, "saxpy"), ("vgprs", None, 32, "saxpy"), ("scratch", None, 0, "saxpy")],
    ),
    "remarks, new first": (
        "After:\n" + remarks(128, 4) + "Before:\n" + remarks(62, 8),
        [("vgprs", 62, 128, "stencil"), ("occupancy", 8, 4, "stencil")],
    ),
    "ptxas": (
        "```\nptxas info    : Compiling entry function '_Z1kv' for 'sm_80'\n"
        "    8 bytes stack frame, 24 bytes spill stores, 28 bytes spill loads\n"
        "ptxas info    : Used 64 registers, 512 bytes smem, 360 bytes cmem[0]\n```",
        [
            ("scratch", None, 8, "_Z1kv"),
            ("spills", None, 24, "_Z1kv"),
            ("registers", None, 64, "_Z1kv"),
            ("shared", None, 512, "_Z1kv"),
        ],
    ),
    "metadata": (
        "In 5.6:\n```\n.vgpr_spill_count: 0\n```\nIn 5.7:\n```\n.vgpr_spill_count: 31\n```",
        [("spills", 0, 31, None)],
    ),
    "prose": (
        "VGPR usage went from 96 to 130, so occupancy dropped from 5 to 3.",
        [("vgprs", 96, 130, None), ("occupancy", 5, 3, None)],
    ),
    "prose with the figure first": (
        "The kernel needs 72 registers instead of 40.",
        [("registers", 40, 72, None)],
    ),
    "builds in rows": (
        "| Compiler | VGPRs | Occupancy |\n|-|-|-|\n| clang 17 | 130 | 3 |\n| clang 16 | 96 | 5 |",
        [("vgprs", 96, 130, None), ("occupancy", 5, 3, None)],
    ),
    "builds in columns": ("| | old | new |\n|-|-|-|\n| VGPRs | 96 | 130 |", [("vgprs", 96, 130, None)]),
    "two unnamed kernels of one build": (
        "```\nNumVGPRs: 256\nNumVGPRs: 164\n```",
        [("vgprs", None, 256, None), ("vgprs", None, 164, None)],
    ),
    "machine IR": ("```\n$sgpr0 = COPY killed %17:vgpr_32\n$vgpr1 = V_MOV_B32 0\n%3:sgpr = 4\n```", []),
    "a CPU's registers": ("The loop needs 17 registers.", []),
}


@pytest.mark.parametrize("name", RESOURCES)
def test_resources(read, name):
    text, expected = RESOURCES[name]
    found = read(text)
    assert [(entry.name, entry.before, entry.after, entry.kernel) for entry in found.resources] == expected
    assert found.slowdown is None
