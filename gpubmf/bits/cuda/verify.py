"""All checks at once, for `gpubmf doctor`."""

from gpubmf.bits.cuda import launch, tensor
from gpubmf.bits.cuda.checking import Checked, Verdict


def kernels() -> list[Checked]:
    """Every kernel that the current card can have."""
    modules = (launch, tensor) if tensor.is_native() else (launch,)
    return [part for module in modules for part in vars(module).values() if type(part) is Checked]


def check_all() -> list[Verdict]:
    """The verdict on each of them."""
    return [kernel.verdict() for kernel in kernels()]
