"""Target triples, in lower-case text."""

import re

TRIPLE = re.compile(
    r"""(?<![a-z0-9_])
    (?:amdgcn|amdgpu(?:\d{1,2}(?:\.\w{1,2})?)?|r600|nvptx(?:64)?|spirv?(?:32|64)?|x86_64|i[3-6]86|aarch64(?:_be)?|arm64e?
    |(?:arm|thumb)(?:v\d[\w.]{0,8})?
      |riscv(?:32|64)|(?:powerpc|ppc)(?:64)?(?:le)?|s390x|wasm(?:32|64)|mips(?:64)?(?:el)?|loongarch64
        |sparc(?:v9|64)?|hexagon)
    (?:--?(?:amd|nvidia|unknown|pc|apple|ibm|none|w64|redhat|suse|alpine|linux|windows|amdhsa|amdpal|mesa3d
    |cuda|nvcl|elf
      |(?:gnu|musl|android)?eabi(?:hf)?|gnu|musl|msvc|android\d*|mingw32|wasi|emscripten
        |(?:darwin|macosx?|ios|freebsd|aix))){1,3}
    (?![a-z])""",
    re.VERBOSE,
)
