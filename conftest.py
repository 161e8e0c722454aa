"""Command-line switches of the test suite."""

from pathlib import Path

# These modules import CuPy, and hold no examples.
collect_ignore = ["gpubmf/kernels/cuda"]


def pytest_addoption(parser):
    parser.addoption(
        "--shared",
        type=Path,
        help="the folder that holds data/ and reference/; when named, it must exist "
        "(default: ../shared, and its tests are skipped if it is absent)",
    )
    parser.addoption(
        "--require-gpu", action="store_true", help="fail, not skip, the tests that need a GPU"
    )
    parser.addoption(
        "--update-docs",
        action="store_true",
        help="write what the manual's snippets print into its pages, where they show other output",
    )
