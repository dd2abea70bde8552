"""The programs that belong to the toolchain under test."""

COMPILERS = ("clang", "clang++", "flang", "flang-new", "hipcc", "amdclang", "amdclang++", "amdflang")
TOOLS = (
    *COMPILERS,
    *("llc", "opt", "lli", "llvm-as", "llvm-dis", "llvm-link", "llvm-mc", "mlir-opt", "mlir-translate"),
    *("clang-cl", "clang-format", "clang-tidy", "clangd"),
)
# What reporters compare LLVM with.
OTHER_COMPILERS = (
    "gcc",
    "g++",
    "gfortran",
    "nvcc",
    "nvc",
    "nvc++",
    "nvfortran",
    "icc",
    "icx",
    "icpx",
    "ifort",
    "ifx",
    "msvc",
)
