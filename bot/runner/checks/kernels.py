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
    namesakes = sorted({readable_name(one) for one in kernels if function_of(one) == function_of(missing)})
    code = "only_other_instances" if namesakes else "kernel_not_found"
    return note(code, kernel=readable_name(missing), others=", ".join(namesakes[:3]))
