"""The folders of llvm-project that a change touches, and those of each topic."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from bot.model.topic import TopicName

TOPIC_PATHS: dict[TopicName, tuple[str, ...]] = {
    "openmp": ("openmp", "offload", "llvm/lib/Frontend/OpenMP", "llvm/lib/Transforms/IPO/OpenMPOpt.cpp"),
    "cuda": (
        "llvm/lib/Target/NVPTX",
        "clang/lib/Driver/ToolChains/Cuda.cpp",
        "clang/lib/CodeGen/CGCUDANV.cpp",
    ),
    "amdgpu": ("llvm/lib/Target/AMDGPU",),
    "performance": (),
}
_AREA_DEPTH = 4


def areas_of(paths: Iterable[str]) -> tuple[str, ...]:
    """The folders touched, the most touched first. Tests count only when there is nothing else."""
    folders = [PurePosixPath(path).parts[:-1] for path in paths]
    code = [parts for parts in folders if not {"test", "unittests", "docs"} & set(parts)]
    counts = Counter("/".join(parts[:_AREA_DEPTH]) for parts in code or folders if parts)
    return tuple(area for area, _ in counts.most_common(5))


# The files of a pull request or a culprit commit. The flag marks the NVPTX back end.
TOPIC_PATH_PATTERNS: tuple[tuple[TopicName, re.Pattern[str], bool], ...] = (
    ("openmp", re.compile(r"^(?:openmp|offload)/|OpenMP|(?:^|/)OMP\w*\.\w+$"), False),
    ("cuda", re.compile(r"^clang/.*(?:CUDA|Cuda|__clang_cuda|cuda_wrappers)"), False),
    ("cuda", re.compile(r"^(?!offload/|openmp/).*(?:NVPTX|NVVM|/nvptx)"), True),
    ("amdgpu", re.compile(r"AMDGPU|AMDGCN|/amdgpu|amdgcn|ROCDL|HIP|__clang_hip"), False),
)
