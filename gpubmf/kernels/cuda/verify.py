"""All checks at once, for `gpubmf doctor`."""

from gpubmf.kernels.cuda import Verdict, launch, tensor
from gpubmf.kernels.cuda.checking import Checked


def kernels() -> list[Checked]:
    """Every kernel that the current card can have."""
    modules = (launch, tensor) if tensor.is_native() else (launch,)
    return [part for module in modules for part in vars(module).values() if type(part) is Checked]


def check_all() -> list[Verdict]:
    """The verdict on each of them."""
    return [kernel.verdict() for kernel in kernels()]
