import pytest

from gpubmf.kernels import card


def test_the_card_is_described(cupy):
    found = card.describe()
    assert found.cupy == cupy.__version__
    assert 0 < found.free_memory <= found.memory
    assert found.compute_capability.replace(".", "") == cupy.cuda.Device().compute_capability
    assert found.is_stand_in == found.name.startswith("hostcupy")


@pytest.mark.parametrize(
    ("number", "is_hip", "text"),
    [(12040, False, "CUDA 12.4"), (13000, False, "CUDA 13.0"), (70125424, True, "HIP 7.1")],
)
def test_version_numbers(number, is_hip, text):
    assert card._version(number, is_hip) == text
