"""What counts as evidence for each topic, and how much.

A weight is roughly the chance that a report with this clue and no other belongs to the topic.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.extract.slowdown_phrases import SLOWDOWN
from bot.model.topic import TopicName


@dataclass(frozen=True)
class Clue:
    """A verbose pattern over lower-case text, with its weight in each part of a report."""

    words: str
    title: float
    prose: float
    code: float = 0  # source, commands and messages, but no dump, cmake line or package list
    # Hardware or a toolkit: where the report ran, which for OpenMP offload is not what it is about.
    platform: bool = False
    nvptx: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.words, re.VERBOSE)


_OPENMP = (
    Clue(r"\bopen\ ?mp(?=[\ -](?:target|offload|gpu|device|task|reduction|parallel))", 0.97, 0.6),
    Clue(r"\bopen\ ?mp(?!i)\w* | \bomp(?:t|d|x|irbuilder)?\b", 0.97, 0.45),
    Clue(r"\baomp\b", 0.97, 0.45, platform=True),
    Clue(
        r"\b(?:lib)?omptarget | \blib(?:[ig]?omp5?|offload)\b | \b_*kmpc?_\w+ | \bdevice\ ?rtl\b"
        r"| \barcher\b",
        0.95,
        0.45,
    ),
    Clue(r"^\W*offload\b(?!-) | \[offload\]", 0.9, 0),
    Clue(
        r"pragma\ omp\ \w+ | !\$omp\ \w+ | \bomp\.(?:parallel|target|wsloop|teams|simd|task)\b",
        0.95,
        0.7,
        0.7,
    ),
    Clue(r"-fopenmp-targets | -xopenmp-target | -fopenmp\b.{0,200}--offload-arch", 0.95, 0.7, 0.7),
    Clue(r"-fopenmp(?:-simd|-version)?\b(?!-)", 0.95, 0.45, 0.4),
    Clue(r"\bomp_[a-z]+_\w+ | \b(?:libomptarget|kmp)_[a-z_]+=", 0.9, 0.4, 0.35),
    Clue(r"__omp_offloading", 0.95, 0.7, 0.7),
    Clue(
        r"(?:omptarget|plugininterface\"?)\ (?:fatal\ )?(?:error|message) | \bomp:\ (?:error|warning)",
        0.9,
        0.8,
        0.8,
    ),
    Clue(
        r"""
          \b(?:target|offload|parallel)\ (?:regions?|constructs?|pragmas?) | \bteams\ distribute
        | \bthreadprivate | \btarget\ (?:teams|offload\w*|(?:enter|exit)\ data|nowait)
        | \bdeclare\ (?:target|mapper|reduction|variant|simd)
        | \b(?:map|reduction|depend|(?:first|last)?private|collapse)\ clause | \btaskloop
        """,
        0.8,
        0.55,
    ),
)
_CUDA = (
    Clue(
        r"(?<![\w/.])cuda(?![\w/]|\ (?:error|driver)) | \bcuda(?=/(?:hip|clang|nvptx)) | (?<=hip/)cuda",
        0.93,
        0.35,
        platform=True,
    ),
    Clue(r"(?<![\w.=])(?:nvptx(?!64-)|nvvm)\w*", 0.96, 0.45, nvptx=True),
    Clue(r"\b(?:ptx|ptxas|sass|libdevice)\b", 0.9, 0.4, nvptx=True),
    Clue(
        r"""
          -m(?:triple|arch)[=\ ]nvptx | triple\ =\ "nvptx | -(?:target|fsycl-targets)[=\ ]nvptx
        | llvm\.nvvm\. | \bptx_kernel | \bptxas\ +(?:fatal|error)
        """,
        0.9,
        0.7,
        0.7,
        platform=True,
        nvptx=True,
    ),
    Clue(
        r"-x\ ?cuda?\b | --cuda-(?:gpu-arch|device-only|host-only) | (?:\b(?!dbg\.)\w{1,60}|(?<!\S))\.cu\b "
        r"| \bcuda_runtime | @cuda\b",
        0.9,
        0.55,
        0.6,
        platform=True,
    ),
    Clue(
        r"__(?:global|device|shared|host)__ | \bcuda(?:malloc|memcpy|launch|devicesync) | __syncthreads "
        r"| \bthreadidx\.",
        0.7,
        0.4,
        0.5,
        platform=True,
    ),
    Clue(r"(?<![\w-])nvcc\b(?!-) | \bnvrtc\b", 0.85, 0.35, platform=True),
    Clue(r"(?<!-)\bnvidia\b | \bnv\ gpu | \bnvprof | \bnsight | \bsm_\d+", 0.6, 0.25, platform=True),
)
_AMDGPU = (
    Clue(
        r"(?<![\w.])(?:amd[\ -]?gpu|r600)\w* | (?<![=\w])amdgcn\b(?!-) | \b(?:[rc]dna\d?|gcn)\b", 0.97, 0.45
    ),
    Clue(r"\bamdgcn-", 0.9, 0, platform=True),
    Clue(r"(?<![=\w-])gfx\d+\w*", 0.95, 0.55),
    Clue(r"\bhip(?:cc|rtc|spv|blas\w*|stdpar)?\b | \b__hip\w+", 0.92, 0.45, platform=True),
    Clue(
        r"\brocm\b | \broc(?:dl|blas|prim|fft|prof|r)\b | \bmiopen | \bcomgr | \bamdflang | \bhsa_\w+",
        0.9,
        0.4,
        platform=True,
    ),
    Clue(r"\bamd\b(?!\W{1,3}(?:zen|ryzen|epyc|cpu|processor|threadripper|opteron|64|fx|k\d))", 0.45, 0),
    Clue(
        r"\bradeon(?:si)?\b | \bradv\b | \binstinct\b "
        r"| \b(?:navi\ ?\d\d|vega(?:\d\d)?|polaris(?:\d\d)?|tahiti|hawaii|tonga"
        r"|fiji)\b",
        0.9,
        0.35,
        platform=True,
    ),
    Clue(
        r"""
          (?:\b|num|spilled)[vsa]gprs?\b
        | \b(?:sdwa|dpp|mfma|xdlops|waitcnt|wave(?:32|64)|vop[123cdp]|true16)\b
        | \b[vs]_[a-z0-9]{2,12}_[a-z0-9_]{0,24}[biuf](?:16|32|64)(?:_e32|_e64|_dpp|_sdwa)?\b
        | \b(?:(?:global|flat|buffer|scratch|s)_(?:load|store)_(?:dword|b\d)|ds_(?:read|write|load|store)
            |s_(?:waitcnt|cbranch|endpgm|nop|barrier))\w*
        | \bsi(?:fold|insert|lower|loadstore|instr|isel|fix|register|shrink|frame|peephole|wholequad)\w+
        """,
        0.85,
        0.5,
        0.5,
    ),
    Clue(
        r"""
          -m(?:triple|arch)[=\ ]amdgcn | triple\ =\ "amdgcn | -(?:target|fsycl-targets)[=\ ]amdgcn
        | llvm\.amdgcn\. | \bamdgpu_(?:kernel|[cpvg]s|gfx)\b | -mcpu=gfx\w+ | __builtin_amdgcn
        | -amdgpu-[a-z]+-
        """,
        0.9,
        0.75,
        0.75,
    ),
    Clue(
        r"-x\ ?hip\b | \bhipcc\  | hip/hip_runtime | \b\w{1,60}\.hip\b | \bhip(?:malloc|memcpy|launch) "
        r"| --offload-arch=gfx\w+",
        0.9,
        0.6,
        0.65,
        platform=True,
    ),
)
_UNDONE = r"""(?:
      (?<!should\ )(?<!must\ )\bnot | (?<!should)n't | \bno\ longer | \bnever | \bfail\w*\ to | \bunable\ to
    | \bcannot | \bshould | \bcould | \bought\ to | \bprevents? | \bblocks | \binhibits? | \bdefeats
)\ (?:(?:be|being|get|getting|always|also|try\ to|the|\w+ly)\ ){0,2}"""
_PERFORMANCE = (
    Clue(SLOWDOWN.pattern, 0.95, 0.55),
    Clue(
        r"\bperf(?:ormance)?\b(?!-[a-z]|\.data|\ (?:section|tips|counter|script|record|data|tool)) "
        r"| \b(?:throughput|bandwidth|speed-?up|overhead)\b",
        0.8,
        0.25,
    ),
    Clue(
        r"""
          \b(?:[gtm]flops?(?:/s)?|[gt]i?b/s|cycle\ counts?|(?:dynamic\ )?instruction\ counts?
            |hot\ (?:loop|path|spot)s?|no\ speed-?up)\b
        | (?:\d\ ?[%x×]|\btimes|\btwice|\bmuch)\ (?:faster|as\ fast|(?:more|less)\ efficient
            |(?:more|fewer)\ (?:cycles|instructions))
        | \b(?:gains?|wins?|saves?|improve\w+|back|speeds?\ up)\ (?:\w+\ ){0,3}~?[\d.]+\ ?%
        """,
        0.8,
        0.45,
    ),
    # An optimization that did not happen. The verbs of the first clue have other meanings too.
    Clue(
        _UNDONE + r"(?:fold|shr[iu]nk|s[iu]nk|simplif|eliminat|combine|promot|formed|remove[sd]\b)\w*",
        0.4,
        0.3,
    ),
    Clue(
        _UNDONE
        + r"""
          (?:(?:auto-?)?vectori[sz]|optimi[sz](?!ation\ level)|unroll|hoist|coalesc|fus(?:e|ion)
            |inlin(?:ed|ing)|remateriali[sz]|pipelin(?:ed|ing)|spmd)\w*
        | \b(?:left|stays|remains|kept)\ (?:scalar|rolled|un\w+ed|in(?:side)?\ the\ loop)
        | \b(?:vectori[sz]ation|optimi[sz]ation|unrolling|inlining|scheduling)\ regression
        | \b(?:cas|cmpxchg)\ loop | \bscalari[sz]ed
        | \b(?:dead[\ -](?:code|store)\ elimination|dce|dse)\ (?:regress|got\ worse)
        | \bregression\ (?:in|of)\ (?:dead[\ -](?:code|store)|dce\b|dse\b)
        | \b(?:call|load|store|code|branch)\b[^.\n]{0,30}\ (?:still\ in\ the\ (?:assembly|output)|survives)
        """,
        0.7,
        0.35,
    ),
    Clue(
        r"""
          \bmiss(?:ed|es|ing)\ (?:[\w-]+\ )?(?:optimi[sz]|vectori[sz]|fold|combin|simplif|unroll
            |inlining|regression)\w*
        | \bmissed-opt | \b(?:sub-?optim|non-?optimal|inefficien|unprofitabl|pessimi[sz])\w*
        | \bcodegen\ quality
        | \b(?:poor|worse|better|terrible|improved?)\ (?:[\w-]+\ ){0,2}?(?:code\ ?gen\w*|code
            |vectori[sz]ation|scheduling|register\ allocation|lowering|assembly)\b
        | \b(?:part(?:ly|ially)|poorly|badly)\ (?:vectori[sz]|optimi[sz]|schedul|unroll)ed
        | \b(?:no|not|less|more)\ efficient
        | \b(?:gcc|gfortran|nvcc)\ (?:is\ )?(?:\w+\ ){0,3}(?:ahead|faster|beats|outperforms)
        | \b(?:behind|trails|lags)\ (?:gcc|gfortran|nvcc)
        """,
        0.8,
        0.4,
    ),
    Clue(
        r"""
          \b(?:unnecessar\w+|unneeded|redundant|needless\w*|extra|excess\w*|useless|too\ (?:many|few)
            |more|higher|additional|superfluous|lots\ of|dead|duplicated?)\ (?:[\w-]+\ ){0,2}?(?:spill\w*
            |instructions?|registers?|[vs]gprs?|loads?|stores?|cop(?:y|ies)|moves?|mov\w{0,3}|masks?|[vs]_\w+
            |barriers?|wait(?:cnt)?s?|alloc\w*|shuffles?|branch(?:es)?|conversions?|[sz]exts?|extensions?
            |nops?|compares?|cmps?|shifts?|temporar\w+|memcpys?)\b
        | \b(?:register|reg|[vsa]gpr)\ (?:pressure|usage|use|count|spill\w*) | \boccupancy
        | \b(?:register|[vs]gpr|lds|bandwidth|memory|compute|latency)[\ -](?:limited|bound)\b
        """,
        0.7,
        0.35,
    ),
)
CLUES: dict[TopicName, tuple[Clue, ...]] = {
    "openmp": _OPENMP,
    "cuda": _CUDA,
    "amdgpu": _AMDGPU,
    "performance": _PERFORMANCE,
}

# The vocabulary of code quality. Each word is slight, and counts only where nothing crashes or goes wrong.
CODE_QUALITY = re.compile(
    r"""\b(?:
      efficien | faster | cheap | expensive | costly | opportunit | compact | benchmark | spill | reload
    | vectori[sz] | scalari[sz] | optimi[sz]ation | optimal | unroll | inlining | hoist | heuristic
    | costs?\b | conservative | aggressive | excess | redundant | needless | unneeded | unnecessar | improve
    | latency | (?<=\d\ )cycles | slow\ ?path | regression | fewer | shorter | smaller | longer | prefer
    | profitab
    | (?:could|should|can|would)\ (?:\w+\ )?(?:avoid|merg|form|use\b|select|match|emit|suffice|do\b)
    | get\ rid | code\ size | sav(?:es?|ing)\ (?:an?|one|two|\d+)\b | fold(?:ing|ed)?\b | combine\b
    | (?:not|no\ longer|n't)\ (?:select|form|match|emit|use[ds]?\b) | fuse | peephole | cache\b | transfers
    | copied | temporar(?:y|ies) | profil(?:e|er|ing)\b | quicker
    | (?:single|one|two|three|separate|\d+)\ (?:\S+\ )?instructions?\b | sequence | prefetch | stall | hurt
    | gives\ up | (?:in|to)\ scratch | can\ replace | (?:inner|hot)\ loop | (?:each|every)\ iteration
    | (?:gcc|gfortran|nvcc|icc|icx|msvc)\ (?:emit|generat|produc|use|get|manage|vectori[sz]|optimi[sz])
    )\w*""",
    re.VERBOSE,
)

# A figure or a benchmark, in a report where nothing fails, is most often there to show speed.
MEASURED = re.compile(r"\d ?%(?!\w)|\b\d[\d.]{0,6} ?(?:[x×]|times|[mnuµ]s)\s")
BENCHMARK = re.compile(
    r"""\b(?:
      spec\ ?(?:cpu|int|fp|20\d\d) | cpu20\d\d | [1-8]\d\d\.[a-z]{3} | tsvc | poly(?:hedron|bench) | coremark
    | dhrystone | embench | lnt | test-suite | geekbench | phoronix | quick-bench | babelstream | rajaperf
    | x264 | [xr]sbench | chart | graph\ shows | plot\b
    )""",
    re.VERBOSE,
)
