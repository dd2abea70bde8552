"""Which of a build's kernels a report's name stands for."""

import pytest

from bot.llvm.kernel_names import meant_by

REGIONS = ["__omp_offloading_30_1f_main_l7", "__omp_offloading_30_1f_main_l12"]


@pytest.mark.parametrize(
    ("reported", "meant", "others"),
    [
        ("scale", ["ns::scale<float>", "ns::scale<double>"], ["rescale"]),
        ("scale<double>", ["_Z5scaleIdEvPT_"], ["_Z5scaleIfEvPT_"]),
        ("scale<T>", ["scale<float>"], []),
        ("tile<16, true>", ["void tile<(unsigned int)16, (bool)1, 4>(float *)"], ["tile<16u, false, 4>"]),
        ("Grid<float>::step", ["app::Grid<float>::step"], ["app::Grid<double>::step", "Mesh<float>::step"]),
        ("a::k", ["a::k"], ["b::k", "k"]),
        ("_Z1kPf", ["k"], ["ns::k"]),
        ("_Z1kPf.kd", ["_Z1kPf"], ["_Z1kPd"]),
        ("k", ["_Z1kPf", "_Z1kPd"], []),
        ("main", [*REGIONS, "main_l9"], ["main_loop"]),
        ("__omp_offloading_fd_2c_main_l12.kd", REGIONS[1:], REGIONS[:1]),
        ("__omp_offloading_fd_2c_main_l99", REGIONS[:1], []),
        ("__omp_offloading_fd_2c_main_l99", [], REGIONS),
    ],
)
def test_a_name_stands_for_the_kernels_that_fit_all_of_it(reported, meant, others):
    assert meant_by(reported, [*others, *meant]) == meant
