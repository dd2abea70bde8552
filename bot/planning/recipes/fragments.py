"""What pasted code lacks to be a whole source file: headers, declarations, or a function around it."""

import re

from bot.llvm.languages import without_comments
from bot.model.facts import Source

# A changed copy travels in the plan, whose size is limited.
MAX_FRAGMENT_CHARACTERS = 5000
_C_HEADERS = {
    "stdio.h": r"f?printf|puts|stderr",
    "stdlib.h": r"[mc]alloc|free|abort|exit|atoi",
    "string.h": r"mem(?:cpy|set|cmp|move)|str(?:len|cmp|cpy)",
    "math.h": r"(?:sqrt|fabs|sin|cos|exp|log|pow|fma|fmin|fmax)f?(?=\()",
    "stdint.h": r"u?int(?:\d+|ptr)_t",
    "stddef.h": r"size_t|ptrdiff_t|NULL|offsetof",
    "assert.h": r"assert",
    "omp.h": r"omp_(?:[gs]et_\w+|target_\w+|is_initial_device|\w+_t|\w+_mem_alloc|alloc|free)",
}
_CXX_HEADERS = {
    **{name: name for name in ("array", "vector", "tuple", "optional", "string", "complex", "atomic", "map")},
    **{name: name for name in ("variant", "span", "string_view", "initializer_list")},
    "algorithm": "min|max|sort|fill|copy|transform",
    "cmath": "sqrt|abs|fabs|sin|cos|exp|log|pow",
    "cstddef": "size_t|ptrdiff_t|byte",
    "cstdint": r"u?int\d+_t",
    "functional": "function|plus",
    "iostream": "cout|cerr",
    "limits": "numeric_limits",
    "memory": "(?:unique|shared)_ptr|make_(?:unique|shared)",
    "type_traits": r"is_\w+|enable_if\w*|conditional\w*|decay\w*|remove_\w+",
    "utility": "exchange|pair|move|forward|declval|swap",
}
_STATEMENT = re.compile(
    r"""^[ \t]*(?:(?:for|while|if|switch)\ ?\( | return\b
        | \#\s*pragma\ (?:omp|acc)\ (?!declare|threadprivate|requires|begin|end|allocate|assumes|error|routine
                                     |groupprivate|nothing))""",
    re.MULTILINE | re.VERBOSE,
)
# A name that is used as a value: no call, member, type, label or part of a number.
_VALUE = re.compile(
    r"(?<![\w.:#])(?<!->)([A-Za-z_]\w*+)(?!\s*(?:[\w(.{]|::|->)|<)(\s*\[(?:[^\]\n]{0,200}\]\[)?)?"
)
_KEYWORDS = re.compile(
    r"break|continue|return|else|do|default|true|false|NULL|nullptr|this|sizeof|auto|const|restrict|void|bool"
    r"|char|short|int|long|unsigned|float|double|\w+_t|__\w+"
)
_CALL = re.compile(
    r"\bcall (?:(?:fast|n\w+|a[rf]\w+|contract|reassoc) )*([^@%\n]{1,200}?) (@[\w.]+)\((.{0,2000})\)"
)


def forgotten_headers(source: Source) -> list[str]:
    """`-include` flags for the standard names that the code neither includes nor declares."""
    if source.language not in ("c", "c++"):
        return []
    code = without_comments(source.text)
    headers = dict(_C_HEADERS)
    if source.language == "c":
        headers["stdbool.h"] = "bool|true|false"
    elif not re.search(r"\bnamespace std ?\{", code):
        prefix = "(?:std::)?" if "using namespace std" in code else "std::"
        headers |= {header: f"{prefix}(?:{names})" for header, names in _CXX_HEADERS.items()}
    flags = []
    for header, names in headers.items():
        is_included = re.search(rf"<c?{header.removesuffix('.h')}(?:\.h)?>", code)
        declared = (
            rf"(?m)^(?:typedef|using|#define|extern|enum|\}}|\w[\w *]*[ *](?=\w+\())[^=(\n]*?\b(?:{names})\b"
        )
        if re.search(rf"(?<![\w.:>])(?:{names})\b", code) and not (is_included or re.search(declared, code)):
            flags += ["-include", header]
    return flags


def is_statements(source: Source) -> bool:
    """Whether C or C++ has statements outside any function."""
    outside = without_comments(source.text)
    for _ in range(20):
        outside = re.sub(r"\{[^{}]*\}", "", outside)
    return source.language in ("c", "c++") and bool(_STATEMENT.search(outside))


def made_whole(source: Source) -> tuple[str, str] | None:
    """The text with what it lacks, and the code of the note that says so."""
    if len(source.text) > MAX_FRAGMENT_CHARACTERS:
        return None
    if is_statements(source):
        return _in_a_function(source.text), "put_in_a_function"
    if source.language == "fortran" and not re.search(
        r"(?im)^[ \t]*end[ \t]*(?:(?:program|subroutine|function|(?:sub)?module)\b.*|!.*)?$", source.text
    ):
        return f"{source.text}end\n", "given_an_end"
    if source.language == "llvm" and (declarations := _declarations(source.text)):
        return "\n".join([source.text, *declarations, ""]), "callees_declared"
    return None


def _in_a_function(text: str) -> str:
    """Each name is a parameter, which the code's own declarations hide: `double` if indexed, else `int`."""
    includes = r"(?m)^[ \t]*#\s*include.*\n"
    code = re.sub(r"(?m)^[ \t]*#(?!\s*pragma).*|^[ \t]*#[^(\n]*|\b(?<=\()\w+ ?:", "", without_comments(text))
    indexes: dict[str, int] = {}
    for name, index in _VALUE.findall(code):
        if not (_KEYWORDS.fullmatch(name) or re.search(rf"#\s*define {name}\b", text)):
            indexes[name] = max(indexes.get(name, 0), index.count("["))
    parameters = ", ".join(f"double {'*' * n}{name}" if n else f"int {name}" for name, n in indexes.items())
    head, body = "".join(re.findall(includes, text)), re.sub(includes, "", text)
    return f"{head}void fragment({parameters or 'void'}) {{{{\n{body}}}}}\n"


def _declarations(ir: str) -> list[str]:
    """Releases before 19 need a declaration even for an intrinsic."""
    known = set(re.findall(r"(?m)^[ \t]*(?:declare|define) [^@\n]*(@[\w.]+)", ir))
    found = {}
    for result, name, arguments in _CALL.findall(re.sub(r";.*", "", ir)):
        types = re.findall(
            r"(?:^|, )(<[^>]*>|ptr addrspace\(\d+\)|\w+\**)", re.sub(r"> <[^>]*>", "> 0", arguments)
        )
        if name not in known and "(" not in result.replace("addrspace(", ""):
            found[name] = f"declare {result} {name}({', '.join(types)})"
    return list(found.values())
