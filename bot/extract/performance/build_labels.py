"""Whether a figure's label names the old build, the new build or some other one."""

import re
from dataclasses import dataclass
from functools import lru_cache

from bot.extract.roles import judge
from bot.extract.roles.mentions import Mention
from bot.extract.roles.vocabulary import has, words_of
from bot.llvm.tools import OTHER_COMPILERS

# Words for a workaround, whose gain is the size of the regression.
REMEDY = re.compile(
    r"""\b(?: revert\w*|disabl\w+|work-?\ ?around|downgrad\w+|without|manual\w*|by\ hand|hand[-\ ]\w+|remov\w+
            | forc\w+|turn\w*\ off|going\ back|switching|gcc|gfortran|nvcc|icc|older|previous|used\ to
            | adding|enabling|replacing|would|could )\b
      | -fno- | =(?:false|0)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_RIVAL = re.compile(rf"\b(?:{'|'.join(map(re.escape, OTHER_COMPILERS))}|gnu|nvhpc|xlc?|cce|libgomp)(?![a-z])")
_LLVM = re.compile(r"\b(?:clang|flang|llvm|libomp)(?![a-z])")
_OTHER_BUILD = re.compile(
    r"""\b(?: with(?:out)?(?!\ \w+ing\b|\ \d+\ (?:thread|core|rank|gpu|element))|w/o?(?!\ io)
            | enabled|disabled|default|upstream|commit|revision
            | version|release|workaround|fix(?:ed)?|native|lto|pgo|scalar|vector(?:i[sz]ed)?|unrolled|inlined
            | simd|serial|sequential
            | variant|implementation|mode|manual(?:ly)?|hand-?written|intrinsics?|otherwise|candidate
            | libstdc|libc(?=\+\+)|libcxx|glibc|gisel|globalisel|sdag|selectiondag|aco|aocc|cray|intel
            | cuda|hip|hipcc|sycl|dpc|opencl|openmp|omp|openacc|vulkan|rocm|aomp )(?![a-z])
      | (?<!\S)-(?:o[0-3sz]\b|ofast|std=|[fm][a-z][\w-]+)          # a flag
      | \b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}\b            # a commit""",
    re.VERBOSE,
)
_VERSION = re.compile(
    r"""\b(?: (?P<product> clang|flang|llvm|llvmorg|rocm|cuda|aomp|gcc|version|release|v|triton|julia|zig
                         | rustc?|(?:py)?torch|numba|llvmlite|swift|xcode|mesa|oneapi|ispc|halide|iree|jax
                         | llc|opt|lld )
              (?:\+\+)?[-\ @]?v?
            | (?<!\.)(?=\d+\.\d+\.\d) | (?:(?<=with\ )|(?<=[io]n\ )|(?<=\#\ ))(?=\d\d?\.[\dx])
            | ^(?=\d\d?\.\d\d?\ [a-z]{4})
            | (?=\d\d?\.\d\d?\ (?:gave|gives|g[eo]ts?|took|takes|need|r[au]n|ha[sd]|is|was))
            | ^(?=\d\d?(?:\.[\dx]+)?:?$) )
        (?![\da-f]{7})(?P<number>\d{1,6}(?:\.\d{1,4}){0,3})""",
    re.VERBOSE,
)
_SAME_PRODUCT = {"clang": "llvm", "flang": "llvm", "llvmorg": "llvm", "version": "", "release": "", "v": ""}
LABEL_WIDTH = 200


@dataclass(frozen=True, slots=True)
class BuildLabel:
    age: int = 0  # below 0 is old, above 0 is new
    vendor: int = 0  # below 0 is another compiler, above 0 is LLVM
    product: str = ""
    version: tuple[int, ...] = ()
    names_build: bool = False

    @property
    def is_dated(self) -> bool:
        return bool(self.age or self.version)

    def is_before(self, other: "BuildLabel") -> bool:
        """Needs evidence in both labels, because a word in only one is often about something else."""
        if self.version and other.version and self.version != other.version and self.same_product(other):
            return self.version < other.version
        if self.vendor and other.vendor and self.vendor != other.vendor:
            return self.vendor < other.vendor
        if self.version and not self.age and not other.version:
            return other.age > 0
        return self.age < 0 < other.age

    def is_ordered_with(self, other: "BuildLabel") -> bool:
        return self.is_before(other) or other.is_before(self)

    def same_product(self, other: "BuildLabel") -> bool:
        return self.product == other.product or not (self.product and other.product)

    def under(self, caption: "BuildLabel") -> "BuildLabel":
        """This label, with its missing parts taken from the caption above it."""
        versioned = self if self.version else caption
        return BuildLabel(
            self.age or caption.age,
            self.vendor or caption.vendor,
            versioned.product,
            versioned.version,
            self.names_build or caption.names_build,
        )


def names_setting(label: str) -> bool:
    """A flag, a commit or a variant of the code, as opposed to a compiler or an age."""
    return bool(_OTHER_BUILD.search(label.lower().replace("_", " ")))


@lru_cache(maxsize=4096)
def build_label_of(label: str) -> BuildLabel:
    label = label[-LABEL_WIDTH:].lower().replace("_", " ").strip()
    words = words_of(re.sub(r"(?:^\W*|\()was\b", " before", label))
    age = {"good": -1, "bad": 1}.get(judge(Mention("figure", words, ())).role, 0)
    rival, llvm = bool(_RIVAL.search(label)), bool(_LLVM.search(label))
    versions = list(_VERSION.finditer(label))
    product = ""
    version: tuple[int, ...] = ()
    if len(versions) == 1:
        product = _SAME_PRODUCT.get(versions[0]["product"], versions[0]["product"] or "")
        version = tuple(map(int, versions[0]["number"].split(".")))
    names_build = bool(
        age or has(words, "earlier") or rival or llvm or versions or _OTHER_BUILD.search(label)
    )
    return BuildLabel(age, llvm - rival, product, version, names_build)
