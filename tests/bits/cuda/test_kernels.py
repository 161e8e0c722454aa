import json
import re

import numpy as np
import pytest

import gpubmf
from gpubmf.bits import cuda, primitives
from gpubmf.bits.cuda import launch, runtime
from gpubmf.bits.devices import to_host
from tests.cases import X5

KERNELS = re.findall(r"^KERNEL (\w+)", cuda.source(), re.MULTILINE)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90", "sm_120"])
def test_every_kernel_compiles_to_cubin(needs, architecture):
    nvrtc = needs.module("cuda.bindings.nvrtc")
    _, program = nvrtc.nvrtcCreateProgram(cuda.source().encode(), b"kernels.cu", 0, [], [])
    flags = [b"--std=c++17", f"--gpu-architecture={architecture}".encode()]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), flags)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert (status, log.rstrip(b"\0").decode()) == (nvrtc.nvrtcResult.NVRTC_SUCCESS, "")
    cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, cubin)
    absent = {name for name in KERNELS if f".text.{name}\0".encode() not in cubin}
    assert absent == (set() if architecture in ("sm_80", "sm_90") else {"tensor_overlaps"})


@pytest.fixture
def tensor_cores(cupy, monkeypatch):
    monkeypatch.setattr(cuda, "measured", lambda: {"tensor_cores_passed": True})
    if not runtime.has_tensor_cores():
        pytest.skip("this card has no one-bit tensor cores")
    return cupy.asarray


@pytest.mark.parametrize(("p", "q", "n"), [(64, 64, 512), (130, 70, 577), (65, 129, 4200)])
@pytest.mark.parametrize("density", [0.03, 0.5])
def test_tensor_cores(tensor_cores, monkeypatch, p, q, n, density):
    launched, start = [], runtime.start
    monkeypatch.setattr(runtime, "start", lambda *a: (launched.append(a[0]), start(*a)))
    rng = np.random.default_rng(p)
    x, y = rng.random((p, n)) < density, rng.random((q, n)) < density
    expected = x.astype(np.int64) @ y.T
    left, right = launch.pack(tensor_cores(x)), launch.pack(tensor_cores(y))
    np.testing.assert_array_equal(to_host(launch.overlaps(left, right)), expected)
    product = launch.product(left, launch.transpose(right, n))
    np.testing.assert_array_equal(to_host(launch.unpack(product, q)), expected > 0)
    assert launched.count("tensor_overlaps") == 2


@pytest.mark.parametrize(
    ("passed", "changed", "kernels", "used"),
    [
        (False, False, "auto", False),
        (False, False, "tuned", True),
        (True, False, "auto", True),
        (True, True, "auto", False),
    ],
)
def test_a_kernel_is_a_default_only_once_a_card_has_passed_it(
    monkeypatch, tmp_path, passed, changed, kernels, used
):
    record = {"kernels_passed": passed, "fingerprint": "tested"}
    (tmp_path / "measured.json").write_text(json.dumps(record))
    monkeypatch.setattr(cuda, "FOLDER", tmp_path)
    monkeypatch.setattr(cuda, "fingerprint", lambda: "edited" if changed else "tested")
    monkeypatch.setattr(cuda, "measured", cuda.measured.__wrapped__)
    with gpubmf.options(kernels=kernels):
        assert cuda.enabled() is used


@pytest.mark.parametrize("kernels", ["array-api", "tuned"])
def test_results_come_back_where_the_input_was(cupy, kernels):
    with gpubmf.options(kernels=kernels):
        from_host = gpubmf.factorize(X5, device="cuda")
        from_card = gpubmf.factorize(cupy.asarray(X5), device="cpu")
    assert isinstance(from_host.A, np.ndarray)
    assert isinstance(from_card.A, cupy.ndarray)
    np.testing.assert_array_equal(from_card.A.get(), from_host.A)


def test_work_goes_to_the_current_stream(cupy):
    cells = cupy.asarray(X5)
    stream = cupy.cuda.Stream(non_blocking=True)
    with gpubmf.options(kernels="tuned"), stream:
        primitives.pack(cells)  # Compiles, and leaves a block in this stream's pool.
        stream.begin_capture()
        lines = primitives.pack(cells)
        stream.end_capture().launch(stream)
        assert lines.get()[:, 0].tolist() == [6, 7, 14, 30, 24]


def test_sparse_input_on_the_card(cupy):
    from cupyx.scipy import sparse

    X = gpubmf.as_matrix(sparse.csr_matrix(cupy.asarray(X5, dtype=cupy.float32)))
    np.testing.assert_array_equal(X.to_array().get(), X5)
