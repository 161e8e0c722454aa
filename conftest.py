"""The switches of the test suite, and the setting of the examples in docstrings."""

import contextlib

import matplotlib as mpl
import pytest
from matplotlib import pyplot

# These modules import CuPy, and hold no examples.
collect_ignore = ["gpubmf/kernels/cuda"]
# The examples of the exported functions run in the modules that define them.
collect_ignore += ["gpubmf/__init__.py"]


def pytest_addoption(parser):
    parser.addoption(
        "--require-data", action="store_true", help="fail, not skip, the tests that lack their data"
    )
    parser.addoption(
        "--require-gpu", action="store_true", help="fail, not skip, the tests that need a GPU"
    )
    parser.addoption(
        "--update-docs",
        action="store_true",
        help="write what the manual's snippets print into its pages, where they show other output",
    )


@pytest.fixture(autouse=True)
def examples_leave_nothing(request):
    """The examples in docstrings write their files into an empty folder, and open no window."""
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    mpl.use("agg")
    with contextlib.chdir(request.getfixturevalue("tmp_path")):
        yield
    pyplot.close("all")
