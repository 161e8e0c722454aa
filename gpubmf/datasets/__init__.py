"""Data to work on: real data sets, among them the 2018 paper's, and planted factors."""

from gpubmf.datasets.catalog import CATALOG, PAPER, load
from gpubmf.datasets.synthetic import Planted, planted

__all__ = ["CATALOG", "PAPER", "Planted", "load", "planted"]
