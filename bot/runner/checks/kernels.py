"""What to say when a build lacks the reported kernel."""

from collections.abc import Collection, Sequence

from bot.llvm.kernel_names import function_of, meant_by
from bot.llvm.symbols import readable_name
from bot.model.notes import Note, note


def missing_kernel(reported: Sequence[str], kernels: Collection[str]) -> Note | None:
    """Names the first reported kernel that is not among `kernels`, and its namesakes that are."""
    missing = next((one for one in reported if not meant_by(one, kernels)), None)
    if not missing:
        return None
    others = sorted({readable_name(one) for one in namesakes([missing], kernels)})
    code = "instance_not_built" if others else "kernel_not_found"
    return note(code, kernel=readable_name(missing), others=", ".join(others[:3]))


def namesakes(reported: Sequence[str], kernels: Collection[str]) -> list[str]:
    """The kernels of the same function, such as a template's other instances."""
    functions = set(map(function_of, reported))
    return [one for one in kernels if function_of(one) in functions]
