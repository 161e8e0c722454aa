"""Opening the pickles of version 0.1, which name three classes by modules that are gone."""

import sys
from types import ModuleType

from gpubmf.io.tables import Table
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.search.rank import BooleanRank

_PICKLED_AS: dict[str, type] = {
    "gpubmf.algorithms.rank": BooleanRank,
    "gpubmf.bits.matrix": BitMatrix,
    "gpubmf.output.tables": Table,
}


def admit_old_pickles() -> None:
    """Let `pickle` find those classes, and nothing else, under their old names."""
    for name, kind in _PICKLED_AS.items():
        package = name.rpartition(".")[0]
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = []
        sys.modules[name] = ModuleType(name)
        setattr(sys.modules[name], kind.__name__, kind)
