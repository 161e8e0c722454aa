"""Questions to the current card. Ask them only if `devices.gpu_problem` finds none."""

from __future__ import annotations

from typing import NamedTuple

from gpubmf.kernels import devices
from gpubmf.kernels.cuda import Verdict

_STAND_IN = "hostcupy (not a GPU)"


class Card(NamedTuple):
    """A card and the software that drives it. Memory is in bytes."""

    name: str
    compute_capability: str
    memory: int
    free_memory: int
    cupy: str
    driver: str
    """The newest CUDA that the driver supports."""
    runtime: str
    nvrtc: str

    @property
    def is_stand_in(self) -> bool:
        """Whether this is the processor playing a card for the tests, so times mean nothing."""
        return self.name == _STAND_IN


def describe() -> Card:
    """The card that CuPy's work goes to."""
    import cupy

    runtime, device = cupy.cuda.runtime, cupy.cuda.Device()
    capability = device.compute_capability
    return Card(
        name=runtime.getDeviceProperties(device.id)["name"].decode(),
        compute_capability=f"{capability[:-1]}.{capability[-1]}",
        memory=device.mem_info[1],
        free_memory=devices.free_memory(cupy.empty(0)),
        cupy=cupy.__version__,
        driver=_version(runtime.driverGetVersion(), runtime.is_hip),
        runtime=_version(runtime.runtimeGetVersion(), runtime.is_hip),
        nvrtc=".".join(map(str, cupy.cuda.nvrtc.getVersion())),
    )


def check_kernels() -> list[Verdict]:
    """The verdict on each kernel that this card can have."""
    from gpubmf.kernels.cuda.verify import check_all  # It imports CuPy.

    return check_all()


def synchronize() -> None:
    """Wait until the card has done all the work that was queued."""
    import cupy

    cupy.cuda.Device().synchronize()


def _version(number: int, is_hip: bool) -> str:
    """CUDA writes 12.4 as 12040, and HIP writes 7.1 as 70100000."""
    platform, per_minor = ("HIP", 100_000) if is_hip else ("CUDA", 10)
    major, minor = divmod(number // per_minor, 100)
    return f"{platform} {major}.{minor}"
