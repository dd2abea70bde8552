"""The flags without which a compiler ignores or rejects the code's OpenMP and OpenACC directives."""

import re

from bot.model.facts import Source

_DIRECTIVE = (
    r'(?im)(?:^[ \t]*(?:#[ \t]*pragma[ \t]+|[!c*]\$)|_Pragma ?\( ?" ?|\[\[ ?(?:using )?)'
    r"{}\b((?:.*\\\n)*+.*)"
)
# The directives and clauses that each version added, the newest first.
_ADDED = {
    "60": r"""^(?:reverse|interchange|stripe|fuse|split|taskgraph|groupprivate)\b | \bworkdistribute\b
        | \b(?:threadset|transparent|self_maps|no_openmp_constructs|need_device_addr|permutation|looprange)\b
        | \bnum_threads\ ?\(\ ?strict | \boriginal\ ?\( | \bnowait\ ?\( | \bdefault\ ?\(\w+\ ?:""",
    "52": r"""^(?:scope|allocators)\b | \b(?:doacross|enter|otherwise|step)\ ?\( | \bomp_cur_iteration\b""",
    "51": r"""^(?:tile|unroll|error|interop|dispatch|nothing|assume|::)\b | ^(?:::|:\ ?directive) | \bmasked\b
        | ^atomic\b.*\bcompare\b | \b(?:omp_all_memory|inoutset|has_device_addr|primary|indirect|present)\b
        | \b(?:adjust_args|append_args|align|reproducible|unconstrained|strict)\b
        | \bdefault\ ?\(\ ?(?:first)?private | ^target(?!.*\bteams\b).*\bthread_limit\b""",
    "50": r"""^(?:requires|scan|depobj|metadirective|allocate|declare\ (?:mapper|variant))\b | \bloop\b
        | \b(?:in_reduction|task_reduction|detach|affinity|nontemporal|order|mapper|iterator|inscan)\b
        | \b(?:use_device_addr|uses_allocators|device_type|conditional|mutexinoutset|allocate)\b""",
}


def _directives(source: Source, model: str) -> list[str]:
    return [one.strip() for one in re.findall(_DIRECTIVE.format(model), source.text)]


def has_openmp(source: Source) -> bool:
    return bool(_directives(source, "omp") or re.search(r"<omp\.h>|(?i:\buse omp_lib)", source.text))


def has_target_region(source: Source) -> bool:
    return any(re.match(r"(?i)(?:(?:begin )?declare[ _])?target", one) for one in _directives(source, "omp"))


def enabling_flags(source: Source, given: str) -> list[str]:
    """`given` has the command's other flags."""
    needed = {"-fopenmp": has_openmp(source), "-fopenacc": bool(_directives(source, "acc"))}
    return [
        flag for flag, is_needed in needed.items() if is_needed and not re.search(rf"{flag}(?!-[tv])", given)
    ]


def needed_version(source: Source) -> list[str]:
    """The default is 5.0 up to clang 16 and 5.1 after it. Flang's is 3.1 or less."""
    directives = _directives(source, "omp")
    versions = (
        version
        for version, added in _ADDED.items()
        if any(re.search(added, one, re.VERBOSE | re.IGNORECASE) for one in directives)
    )
    version = next(versions, None)
    if source.language == "fortran" and version:
        return [f"-fopenmp-version={max(version, '52')}"]
    return [f"-fopenmp-version={version}"] if version and version != "50" else []
