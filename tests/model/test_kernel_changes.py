import pytest

from bot.model.kernel_changes import cliffs, rate
from bot.model.result import KernelFigures

USUAL = {"vgprs": 64, "sgprs": 6, "occupancy": 8, "spills": 0, "instructions": 100, "mode": "generic-spmd"}
USUAL |= {"flat_accesses": 0, "global_accesses": 4, "globalized": []}


@pytest.mark.parametrize(
    ("change", "codes", "rating"),
    [
        ({}, [], "same"),
        ({"mode": "generic", "vgprs": 20}, ["cliff_mode"], "worse"),
        ({"mode": "spmd", "vgprs": 70}, [], "better"),
        ({"spills": 3, "mode": "generic"}, ["cliff_mode", "cliff_spills"], "worse"),
        ({"occupancy": 4, "vgprs": 128}, ["cliff_occupancy"], "worse"),
        ({"occupancy": 7}, [], "same"),
        ({"occupancy": 7, "sgprs": 12}, [], "worse"),
        ({"flat_accesses": 4, "global_accesses": 0}, ["cliff_address_space"], "worse"),
        ({"flat_accesses": 4, "global_accesses": 8}, [], "same"),
        ({"globalized": [{"file": "a.c", "line": 3, "text": "x"}]}, ["cliff_globalized"], "worse"),
        ({"vgprs": 60, "instructions": 120}, [], "better"),
        (dict.fromkeys(USUAL) | {"instructions": 100}, [], "unknown"),
    ],
)
def test_cliffs_and_ratings(change, codes, rating):
    good, bad = KernelFigures(name="k", **USUAL), KernelFigures(name="k", **USUAL | change)
    assert ([one.code for one in cliffs(good, bad)], rate(good, bad)) == (codes, rating)


@pytest.mark.parametrize(("spills", "codes"), [(0, ["cliff_address_space"]), (8, [])])
def test_flat_accesses_may_replace_those_to_the_stack_but_not_spills(spills, codes):
    good = KernelFigures(name="k", flat_accesses=0, scratch_in_loops=8, spills_in_loops=spills)
    bad = KernelFigures(name="k", flat_accesses=8, scratch_in_loops=0, spills_in_loops=0)
    assert [one.code for one in cliffs(good, bad)] == codes


def test_an_unknown_figure_is_not_a_zero_to_fall_from():
    bad = {"spills": 9, "flat_accesses": 9, "mode": "generic", "globalized": [{"file": "a.c", "line": 3}]}
    assert cliffs(KernelFigures(name="k"), KernelFigures(name="k", **bad)) == []
