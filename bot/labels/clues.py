"""What counts as evidence for each topic, and how much.

A weight is roughly the chance that a report with this clue and no other belongs to the topic.
"""

import re
from dataclasses import dataclass

from bot.extract.symptom import SLOWDOWN
from bot.labels.topic import TopicName


@dataclass(frozen=True)
class Clue:
    """A pattern over lower-case text, with its weight in each part of a report."""

    topic: TopicName
    pattern: re.Pattern[str]
    title: float = 0
    prose: float = 0
    code: float = 0  # source, commands and messages, but no dump, cmake line or package list
    # Hardware or a toolkit: where the report ran, which for OpenMP offload is not what it is about.
    platform: bool = False
    nvptx: bool = False


def _clue(
    topic: TopicName,
    pattern: str,
    title: float,
    prose: float,
    code: float,
    *,
    platform: bool = False,
    nvptx: bool = False,
) -> Clue:
    return Clue(topic, re.compile(pattern, re.VERBOSE), title, prose, code, platform, nvptx)


CLUES = (
    _clue("openmp", r"\bopen\ ?mp(?!i)\w*|\bomp\b|\bomp(?:t|d|x|irbuilder)\b|\baomp\b", 0.97, 0.45, 0),
    _clue("openmp", r"\b(?:lib)?omptarget|\blib(?:i?omp5?|offload)\b|\b_*kmpc?_\w+|\bdevice\ ?rtl\b", 0.95, 0.45, 0),
    _clue("openmp", r"^\W*offload\b|\[offload\]", 0.9, 0, 0),
    _clue("openmp", r"pragma\ omp\ \w+|!\$omp\ \w+|\bomp\.(?:parallel|target|wsloop|teams|simd|task)\b", 0.95, 0.7, 0.7),
    _clue("openmp", r"-fopenmp(?:-targets|-simd|-version)?\b", 0.95, 0.5, 0.4),
    _clue("openmp", r"\bomp_[a-z]+_\w+|__omp_offloading|\blibomptarget_(?:info|debug)", 0.9, 0.4, 0.35),
    _clue("openmp", r"(?:libomptarget|omptarget|pluginInterface)\ (?:fatal\ )?(?:error|message)|\bomp:\ (?:error|warning)", 0.9, 0.8, 0.8),
    _clue("openmp", r"\b(?:target|offload|parallel)\ (?:regions?|constructs?|pragmas?)|\btarget\ (?:teams|offload\w*|data|update|nowait)|\bteams\ distribute|\bdeclare\ (?:target|mapper|reduction|variant|simd)|\b(?:map|reduction|depend|(?:first|last)?private|collapse)\ clause|\bthreadprivate|\btaskloop", 0.8, 0.55, 0),
    _clue("cuda", r"(?<![\w/-])cuda(?![\w/-])|\bcuda-\w+|\bcuda(?=/(?:hip|clang|nvptx))|(?<=hip/)cuda", 0.93, 0.35, 0, platform=True),
    _clue("cuda", r"\bnvptx\w*|\bnvvm\w*", 0.96, 0.45, 0, nvptx=True),
    _clue("cuda", r"\bptx\b|\bptxas\b|\bsass\b|\blibdevice\b", 0.9, 0.4, 0, nvptx=True),
    _clue("cuda", r"-m(?:triple|arch)[=\ ]nvptx|triple\ =\ \"nvptx|--target=nvptx|llvm\.nvvm\.|\bptx_kernel|\bptxas\ (?:fatal|error)", 0.9, 0.7, 0.7, nvptx=True, platform=True),
    _clue("cuda", r"-x\ ?cuda\b|--cuda-(?:gpu-arch|device-only|host-only)|\w\.cu\b|\bcuda_runtime|@cuda\b", 0.9, 0.55, 0.6, platform=True),
    _clue("cuda", r"__(?:global|device|shared|host)__|\bcuda(?:malloc|memcpy|launch|devicesync)|__syncthreads|\bthreadidx\b", 0.7, 0.4, 0.5, platform=True),
    _clue("cuda", r"\bnvcc\b|\bnvidia\b|\bnv\ gpu|\bnvprof|\bsm_\d\d", 0.6, 0.25, 0, platform=True),
    _clue("amdgpu", r"\bamd\ ?gpu\w*|\bamdgcn\b|\br600\b|\bgfx\d+\w*|\b[rc]dna\d?\b|\bgcn\b", 0.97, 0.5, 0),
    _clue("amdgpu", r"\bhip(?:cc|rtc|spv|blas\w*|stdpar)?\b|\brocm\b|\broc(?:dl|blas|prim|fft|r)\b|\bmiopen|\bradeon\b|\bcomgr", 0.92, 0.45, 0, platform=True),
    _clue("amdgpu", r"(?:\b|num|spilled)[vsa]gprs?\b|\b(?:sdwa|dpp|mfma|xdlops|waitcnt|wave(?:32|64)|xnack|vop[123cdp]|true16)\b|\b[vs]_[a-z0-9]+_[a-z0-9_]*[biuf](?:16|32|64)\b|\bsi(?:fold|insert|lower|loadstore|instr|isel|fix|register|shrink)\w+", 0.85, 0.5, 0.5),
    _clue("amdgpu", r"-m(?:triple|arch)[=\ ]amdgcn|triple\ =\ \"amdgcn|-target[=\ ]amdgcn|llvm\.amdgcn\.|\bamdgpu_(?:kernel|[cpvg]s|gfx)\b|-mcpu=gfx|__builtin_amdgcn", 0.9, 0.75, 0.75),
    _clue("amdgpu", r"-x\ ?hip\b|\bhipcc\ |hip/hip_runtime|\w\.hip\b|\bhip(?:malloc|memcpy|launch)|--offload-arch=gfx", 0.9, 0.6, 0.65, platform=True),
    Clue("performance", SLOWDOWN, title=0.95, prose=0.55),
    _clue("performance", r"\bperf(?:ormance)?\b(?!-[a-z])(?!\ (?:counter|script|record|data|tool))|\bthroughput\b|\bspeed-?up|\boverhead\b", 0.8, 0.25, 0),
    _clue("performance", r"""
          \bmiss(?:ed|es|ing)\ (?:[\w-]+\ ){0,2}?(?:optimi[sz]|vectori[sz]|fold|combin|simplif|unroll|inlining)\w*|\bmissed-opt
        | \bsub-?optim\w+|\bnon-?optimal|\binefficien\w+|\bunprofitabl\w+|\bpessimi[sz]\w+|\bcodegen\ quality
        | \b(?:poor|worse|better|terrible|improved?)\ (?:[\w-]+\ ){0,2}?(?:code\ ?gen\w*|code|vectori[sz]ation|scheduling|register\ allocation|lowering|assembly)\b
        | \b(?:not|n't|no\ longer|fail\w*\ to|unable\ to|cannot)\ (?:\w+\ )?(?:auto-?)?(?:vectori[sz]e|optimi[sz]e|unroll|hoist)\w*
        | \b(?:vectori[sz]ation|optimi[sz]ation|codegen)\ regression
        """, 0.8, 0.35, 0),
    _clue("performance", r"""
          \b(?:unnecessar\w+|redundant|needless\w*|extra|excess\w*|useless|too\ many|more|additional|spurious|superfluous)
          \ (?:[\w-]+\ ){0,2}?(?:spill\w*|instructions?|registers?|[vs]gprs?|loads?|stores?|cop(?:y|ies)|moves?|movs?|[vs]_\w+|barriers?|waitcnts?|alloc\w*)\b
        | \bregister\ (?:pressure|usage|spill\w*)|\b(?:low|lower|less|reduced)\ occupancy|\bspill(?:s|ed|ing)\b
        """, 0.7, 0.3, 0),
    _clue("performance", r"\b(?:more|less|no)\ efficient|\bfaster\b|\bopportunit\w+|\bmore\ compact|\bcheaper|\bbenchmarks?\b|\bahead\ of\ (?:us|clang|llvm)", 0.5, 0.25, 0),
)  # fmt: skip

# The files of a pull request or a culprit commit.
PATHS: tuple[tuple[TopicName, re.Pattern[str], bool], ...] = (
    ("openmp", re.compile(r"^(?:openmp|offload)/|OpenMP|(?:^|/)OMP\w*\.\w+$"), False),
    ("cuda", re.compile(r"CUDA|Cuda|__clang_cuda|cuda_wrappers"), False),
    ("cuda", re.compile(r"NVPTX|NVVM|/nvptx"), True),
    ("amdgpu", re.compile(r"AMDGPU|AMDGCN|/amdgpu|amdgcn|ROCDL|HIP|__clang_hip"), False),
)
