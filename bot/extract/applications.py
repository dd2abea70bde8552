"""The application or benchmark in which a problem shows."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.spans import Found, capped, distinct
from bot.model.facts import Application, ApplicationRepository

_KNOWN = """
    AMReX BabelStream Blender Cabana Chromium CloverLeaf composable_kernel CoreMark CP2K CUTLASS Dhrystone
    Eigen Embench FFmpeg Firefox FlashAttention Ginkgo GPUOwl GridMini GROMACS HACC HeCBench HPCG HPGMG
    hypre IREE JAX Kokkos Kripke LAMMPS llama.cpp llvm-test-suite LULESH MFEM MILC miniBUDE miniFE miniQMC
    MiniWeather MIOpen NAMD NWChem OpenBLAS OpenCV OpenFOAM OpenMC OpenMM OvO PETSc PolyBench Polyhedron
    PyTorch QMCPACK QUDA Quicksilver RAJA RAJAPerf RCCL rocBLAS rocFFT rocPRIM Rodinia RSBench SciPy SOLLVE
    SPEChpc SQLite SU3Bench TeaLeaf TensorFlow TestSNAP Trilinos Triton TSVC VASP vLLM WarpX x264 x265
    XGBoost XSBench zstd
"""
KNOWN_APPLICATIONS = {name.lower(): name for name in _KNOWN.split()}
# Also as a folder, a program or a part of a repository's name, but not as a person's home folder.
_WORD = re.compile(
    r"(?<!/home/)(?<!/users/)(?<![\w.])(?:llama\.cpp|llvm-test-suite|[a-z][a-z\d]{2,13})(?![a-z\d])"
)
_SPEC = re.compile(r"(?<![\w.])[1-8]\d\d\.(?:[a-z][a-zA-Z]{2,12}\w{0,6}|[xh]264\w{0,3}|xz_[rs])\b")
_DESCRIBED = re.compile(
    r"\b(?:the|in|of|our) `?([A-Z]\w*[A-Z0-9]\w*|[a-z]+[A-Z]\w+)`? (?:\w+ )?(?:benchmark|mini-?app|proxy app)"
)
_GENERIC = ("llvm", "openmp", "gpu", "cpu", "cuda", "hip", "sycl", "opencl", "amd", "hpc", "spec", "mpi")
# Repositories of compilers, tools, test inputs and documents, in which no problem "shows".
_NO_APPLICATION = re.compile(
    r"llvm|clang|gcc|alive2|toolchain|test|repro|crash|bug|[xs]ample|\b(?:specs|abi|scripts)\b"
)


def read_applications(
    blocks: Sequence[Block], repositories: Sequence[Found[ApplicationRepository]]
) -> list[Found[Application]]:
    """Linked repositories, then well-known names."""
    found, prose = [], [block for block in blocks if block.kind != "code"]
    for repository in repositories:
        name = repository.value.url.rpartition("/")[2]
        if name.lower() in KNOWN_APPLICATIONS or _is_spoken_of(name.lower(), prose):
            found.append(repository.to(Application(name=name, repository=repository.value.url)))
    for block in prose:
        named = [(KNOWN_APPLICATIONS[m[0]], m, 0) for m in _known_names(block)]
        if "spec" in block.lower or "cpu20" in block.lower or "_r" in block.lower:
            named += [(match[0], match, 0) for match in _SPEC.finditer(block.text)]
        if "benchmark" in block.lower or "app" in block.lower:
            named += [(m[1], m, 1) for m in _DESCRIBED.finditer(block.text) if m[1].lower() not in _GENERIC]
        found += [Found.at(Application(name=name), block, match, group) for name, match, group in named]
    for block in (block for block in blocks if block.kind == "code"):
        in_paths = (m for m in _known_names(block) if block.text.endswith("/", 0, m.start()))
        found += [Found.at(Application(name=KNOWN_APPLICATIONS[m[0]]), block, m) for m in capped(in_paths)]
    return distinct(found, key=lambda application: application.name.lower())


def _known_names(block: Block) -> Iterator[re.Match[str]]:
    return (word for word in _WORD.finditer(block.lower) if word[0] in KNOWN_APPLICATIONS)


def _is_spoken_of(name: str, prose: Sequence[Block]) -> bool:
    """A repository that is only linked holds somebody's reproducers as often as an application."""
    word = re.compile(rf"(?<![\w/-]){re.escape(name)}(?![\w/-])")
    return not _NO_APPLICATION.search(name) and any(word.search(block.lower) for block in prose)
