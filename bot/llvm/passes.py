"""The optimizer's passes, by the names that reporters give them."""

import re

# What `opt -passes=` takes, and how a title spells it once hyphens and spaces are gone.
_SPELLINGS = {
    "aggressive-instcombine": r"aggressiveinstcombine",
    "instcombine": r"instcombine|instructioncombin",
    "instsimplify": r"instsimplify|instructionsimplif",
    "vector-combine": r"vectorcombine",
    "slp-vectorizer": r"slp",
    "loop-vectorize": r"loopvectori[sz]|vplan|\[lv\]",
    "simplifycfg": r"simplifycfg",
    "reassociate": r"reassociat(?:e|ionpass)",
    "constraint-elimination": r"constraintelim",
    "correlated-propagation": r"correlated|\[cvp\]",
    "indvars": r"indvar",
    "loop-reduce": r"loopstrengthreduc|\[lsr\]",
    "loop-flatten": r"loopflatten",
    "loop-idiom": r"loopidiom",
    "loop-deletion": r"loopdeletion",
    "loop-interchange": r"loopinterchange",
    "loop-unroll": r"loopunroll",
    "loop-unroll-full": r"loopfullunroll",
    "jump-threading": r"jumpthreading",
    "div-rem-pairs": r"divrempairs",
    "early-cse": r"earlycse",
    "newgvn": r"newgvn",
    "gvn": r"gvn",
    "ipsccp": r"ipsccp",
    "sccp": r"sccp",
    "sroa": r"sroa",
    "mem2reg": r"mem2reg",
    "memcpyopt": r"memcpyopt",
    "dse": r"deadstoreelim|\[dse\]",
    "bdce": r"bdce",
    "licm": r"licm",
    "tailcallelim": r"tailcallelim",
    "globalopt": r"globalopt",
    "function-attrs": r"functionattrs",
    "openmp-opt": r"openmpopt(?!i)",
}


def pass_named(text: str) -> str | None:
    squashed = re.sub(r"[-\s]", "", text.lower())
    return next((name for name, spelling in _SPELLINGS.items() if re.search(spelling, squashed)), None)


def with_pipeline(command: str) -> str:
    """`opt -licm` as `opt -passes=licm`, the only form that LLVM 16 and later take.

    Several passes would each need their own adaptor, so any other switch leaves the command as it is.
    """
    switches = re.findall(r"(?<= )--?([\w-]+)(?!\S)", command.partition(" | ")[0])
    names = [one for one in switches if one not in ("S", "o", "disable-output")]
    is_new = re.search(r"-(?:passes|enable-new-pm)=", command)
    if not command.startswith("opt ") or is_new or len(names) != 1 or names[0] not in _SPELLINGS:
        return command
    return re.sub(rf"(?<= )--?{names[0]}(?!\S)", f"-passes={names[0]}", command, count=1)
