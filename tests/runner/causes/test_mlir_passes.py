"""Crashes in the MLIR passes of flang and mlir-opt, on real compilers."""

from tests.support.reruns import fence

MEMBERS = """
program members
  type cell
    real, allocatable :: weight
  end type
  type grid
    type(cell) :: corner
  end type
  type(grid) :: left, right
  !$omp target map(to: left%corner) map(from: right%corner)
  !$omp end target
end program
"""


def test_a_crash_in_one_of_flangs_passes_names_it(reproduce):
    body = fence(MEMBERS, "fortran") + fence("$ flang -fopenmp -c test.f90")
    cause = reproduce("flang crashes", body, bad="22", explain=True).cause
    assert (cause.stage, cause.pass_name) == ("frontend", "omp-map-info-finalization")


def test_a_crash_in_mlir_opt_names_the_pass_and_no_stage(reproduce):
    body = fence("func.func @f() {\n  return\n}", "mlir") + fence("$ mlir-opt --cse --test-pass-crash a.mlir")
    cause = reproduce("mlir-opt crashes", body, bad="22", explain=True).cause
    assert (cause.stage, cause.pass_name) == (None, "test-pass-crash")
