"""Data to work on: real data sets, among them the 2018 paper's, and planted factors."""

from gpubmf.datasets.catalog import CATALOG, PAPER, load
from gpubmf.datasets.families import Family, family
from gpubmf.datasets.synthetic import Planted, planted

__all__ = ["CATALOG", "PAPER", "Family", "Planted", "family", "load", "planted"]
