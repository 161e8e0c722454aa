import numpy as np

from gpubmf.kernels.devices import to_host
from gpubmf.kernels.draws import below, draw

FIRST_OF_SEED_0 = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
"""The published start of SplitMix64."""


def test_the_stream_is_splitmix64(backend):
    key = backend(np.zeros(1, np.uint64))
    assert to_host(draw(key, backend(np.arange(3)))).tolist() == FIRST_OF_SEED_0
    assert to_host(draw(key, 2)).tolist() == FIRST_OF_SEED_0[2:]


def test_numbers_below_a_bound_are_even(backend):
    words = draw(backend(np.ones(1, np.uint64)), backend(np.arange(7000)))
    counts = np.bincount(to_host(below(words, 7)))
    assert len(counts) == 7
    assert np.abs(counts - 1000).max() < 100
