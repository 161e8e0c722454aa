"""Data to work on: real data sets, among them the 2018 paper's, and planted factors."""

from gpubmf.datasets.catalog import CATALOG, PAPER, load
from gpubmf.datasets.families import Family, family
from gpubmf.datasets.synthetic import Planted, planted
from gpubmf.kernels.guard import guard_exports

__all__ = ["CATALOG", "PAPER", "Family", "Planted", "family", "load", "planted"]

guard_exports(__name__)
