import importlib
import os
import shutil
from dataclasses import dataclass

import array_api_strict
import hypothesis
import numpy as np
import pytest

import gpubmf
from gpubmf.datasets.catalog import cache_folder
from gpubmf.kernels import placement
from gpubmf.kernels.devices import beside, gpu_problem
from tests.real_data import RealData

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use CuPy as `gpu`, and those that run the CUDA kernels as `kernels`."""
    for item in items:
        backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        if "cupy" in getattr(item, "fixturenames", ()) or backend in ("cupy", "cuda"):
            item.add_marker("gpu")
        if backend == "cuda":
            item.add_marker("kernels")


@pytest.fixture(autouse=os.environ.get("HOSTCUPY_RACES", "0") != "0")
def no_race():
    """Under the stand-in's race checker, a test fails if a kernel that it ran has a fault."""
    import racecheck

    with racecheck.checking() as findings:
        yield
    if findings.faults:
        pytest.fail(str(findings), pytrace=False)


@pytest.fixture
def cupy(request):
    """CuPy, with a working GPU."""
    if problem := gpu_problem():
        (pytest.fail if request.config.getoption("--require-gpu") else pytest.skip)(problem)
    import cupy

    return cupy


@pytest.fixture
def counted(cupy):
    """Makes a call twice, and gives the launches and transfers of the second."""
    hostcupy = pytest.importorskip("hostcupy", reason="only the stand-in counts launches")

    def count(function, *arguments, **options):
        function(*arguments, **options)  # The first call checks the kernels.
        with hostcupy.counting() as counts:
            function(*arguments, **options)
        return counts

    return count


@dataclass
class Backend:
    name: str
    anchor: object

    def __call__(self, array):
        """A host array as an array of this backend."""
        return None if array is None else beside(np.array(array), self.anchor)


class Needs:
    """Tools that a test needs: skipped where they are absent, but never in CI."""

    def _absent(self, name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    def module(self, name):
        try:
            return importlib.import_module(name)
        except ImportError:
            return self._absent(name)

    def program(self, name):
        return shutil.which(name) or self._absent(name)


@pytest.fixture(scope="session")
def needs():
    return Needs()


@pytest.fixture(params=["cpu", "numpy", "strict", "cupy", "cuda"])
def backend(request, monkeypatch):
    """Each backend in turn.

    "cpu" is the Numba kernels; "numpy", "strict" and "cupy" are the array-API definitions; "cuda"
    is the CUDA kernels. The last two need a card, or the stand-in in tests/hostcupy.

    Jobs stay where their input is. Otherwise "auto" would take all these small ones to the CPU.
    """
    monkeypatch.setattr(placement, "_faster_device", lambda home, job: "auto")
    name, anchor = request.param, np.empty(0)
    if name in ("cupy", "cuda"):
        anchor = request.getfixturevalue("cupy").empty(0)
    elif name == "strict":
        anchor = array_api_strict.empty(0, device=array_api_strict.Device("device1"))
    with gpubmf.options(kernels="tuned" if name in ("cpu", "cuda") else "array-api"):
        yield Backend(name, anchor)


@pytest.fixture(scope="session")
def shared(request):
    """The real data sets that have been downloaded, and the reference results."""
    absent = pytest.fail if request.config.getoption("--require-data") else pytest.skip
    return RealData(cache_folder(), absent)
