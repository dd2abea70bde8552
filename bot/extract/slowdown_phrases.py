"""The ways to say that a program is slow, and that the compiler is. Patterns are over lower-case text."""

import re

_FIGURE = r"(?:\d(?:[\d.,]{0,5}\d)?\ ?(?:%|x\b|×|times|percent))"
_ABOUT = r"(?:(?:us|about|around|roughly|nearly|almost|over|up\ to|more\ than|by|an?)\ |~){0,3}"
_RATE = r"(?:perf(?:ormance)?|throughput|bandwidth|speed|fps|frame\ ?rate|hash\ ?rate|[gt]flops)"
_TIME = r"(?:(?:run|execution|wall|kernel|elapsed)[-\ ]?times?|latency|cycle\ counts?)"
_LOSS = r"(?:regress|degrad|drop|loss|lost|decreas|reduc|declin|fell|halv|tank|plummet|collaps|suffer)"
_COMPILER = r"(?:[cf]lang\S{0,6}|llc|opt|compiler|front-?end|pass|scheduler|allocator|linker)"
_PHASE = r"""(?:(?:template\ )?instantiation|parsing|sema|preprocess\w+|const(?:ant|expr)\ evaluation|regalloc
    |register\ allocat\w+|instruction\ selection|isel|scev|gvn|instcombine|dagcombiner?|\w+\ pass)\b"""

SLOWDOWN = re.compile(
    rf"""
      \bperf(?:ormance)?\.?\ (?:\w+\ )?
      (?:regress|degrad|drop|loss|issue|problem|gap|hit|penalt|decreas|differen|bug|cliff)\w*
    | \b(?:poor|bad|low|lower|less|half|worse|reduce[ds]|degrade[ds]?|decrease[ds]|lost|loses|hurts?|kills
        |terrible|suboptimal)\ (?:\w+\ ){{0,3}}{_RATE}\b
    | \b(?:regressions?|drops?|degradation|loss|reduction|decrease)\ (?:in|of)\ (?:\w+\ )?{_RATE}\b
    | \b(?:perform(?:s|ed)?|{_RATE})\ (?:\S+\ ){{0,4}}?(?:worse|poorly|badly|poor|lower)\b
    | \b{_RATE}\ (?:(?:has|have|is|was)\ )?{_LOSS}\w*
    | \b{_TIME}\ (?:(?:has|is|was)\ )?(?:increas|doubl|tripl|grew|grows|rose|went\ up|goes\ up)\w*
    | \b(?:increased?s?|longer|higher|doubles)\ (?:in\ |of\ )?(?:the\ )?{_TIME}
    | \bslow(?:er|ly|ness|[ -]?downs?|s|ed|ing)?\b(?![- ]path)
    | {_FIGURE}\ (?:\w+\ )?(?:regression|degradation|drop|longer|worse|gap|behind|penalty|overhead)\b
    | \b(?:regress(?:e[ds]|ion\ of)|costs?|los[et]s?)\ {_ABOUT}{_FIGURE}
    | (?:\btwice|{_FIGURE}|\btimes)\ as\ long | \b(?:half|not|n't)\ as\ fast
    | \bscal(?:es?|ing)\ (?:badly|poorly) | \b(?:poor|bad)\ scal(?:ing|ability)
    """,
    re.VERBOSE,
)
SLOW_COMPILE = re.compile(
    rf"""
      (?<![\w-])(?:(?:compil(?:e|er|ation)|build|link(?:ing)?|lto|parse|parsing|indexing)[- ](?:times?
        |speed|slowdown)|(?:compil(?:e|ation)|build|link(?:ing)?)[- ]performance)\b(?!\ (?:const|error|eval
        |check|known|value|assert|expr|fail|crash|option|flag|partial))
    | \b(?:slow(?:er)?|long|excessive|quadratic|exponential)\ (?:\w+\ )?(?:compil(?:e|es|ation|ing)
        |(?<!the\ slow\ )(?<!the\ slower\ )builds?|link(?:ing)?)\b
    | \b(?:compil(?:ation|ing|es)|linking|linker|build(?:ing)?)\ (?:\S+\ ){{0,4}}?(?:is\ |are\ )?(?:very[ ]
        |extremely\ |too\ |much\ )?(?:slow(?:ly|er)?\b|(?:takes?|took|went\ from)\ (?:\w+\ ){{0,2}}
      (?:forever|ages|long|\d))
    | \b(?:slow(?:er)?|long(?:er)?|time|seconds|minutes|hours?|forever|ages)\ to[ ](?:compile|build|link
        |parse|optimi[sz]e)\b
    | (?<!with\ )(?<!by\ )(?<!from\ )\b{_COMPILER}\ (?:spends|takes|needs)\ (?:[\d%]+\ of\ )?
      (?:\w+\ ){{0,3}}(?:time|minutes|hours?|forever)
    | \b{_PHASE}\ (?:is|gets|got|becomes|became|runs)\ (?:\w+\ ){{0,2}}slow(?:er|ly)?\b
    | \b(?:slow(?:ness|down)?|(?:time|minutes|hours)(?:\ is)?(?:\ spent)?)\ in\ (?:\S+\ )?{_PHASE}
    | \b(?:configur\w+|autoconf|cmake|ninja|re-?builds?|(?:our|whole|entire|full|clean)\ builds?)\b
      [^.\n]{{0,50}}\b(?:slow|takes?\ (?:\w*\ ?longer|forever|ages))
    | \b(?:configur\w+|autoconf|cmake|compil\w+|build\w*)\b[^.\n]{{0,60}}\b(?:drags?|crawls?|sluggish)\b
    | \b(?:quadratic|exponential)\ (?:behavio|complexity|blow-?up) | \bctmark | -time-passes
    | -ftime-(?:trace|report) | \btime\ (?:is\ spent|spent|goes)\ (?:in|to)\b.{{0,80}}\bpass\b
    """,
    re.VERBOSE,
)
RUNNING = re.compile(
    r"""\brun[- ]?time | \bruns\b | execut | benchmark | \bkernels?\b | generated\ code | code\ ?gen
    | throughput | \bspec(?:\b|\d) | than\ g""",
    re.VERBOSE,
)
_ASIDE = re.compile(
    r"\b(?:also|too(?! \w)|as well|additionally|in addition|by the way|side (?:note|effect)|may|should"
    r"|would|bonus|unchanged"
    r"|unaffected|the same)\b",
    re.IGNORECASE,
)


def is_aside(sentence: str) -> bool:
    """Whether it is a side remark, such as "Compile time also went up"."""
    return bool(_ASIDE.search(sentence))
