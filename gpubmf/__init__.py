"""Boolean matrix factorization and the assessment of its quality, on CPU and GPU.

`gpubmf.plot` and `gpubmf.sklearn` need their extras, and are imported by name.
"""

from gpubmf import datasets
from gpubmf.algorithms import METHODS
from gpubmf.algorithms.factorize import Interrupted, factorize
from gpubmf.algorithms.rank import BooleanRank, boolean_rank
from gpubmf.bits.convert import as_matrix
from gpubmf.bits.matrix import BitMatrix
from gpubmf.bits.product import boolean_product
from gpubmf.bits.settings import options
from gpubmf.comparison.entries import sweep
from gpubmf.comparison.results import Comparison, Run
from gpubmf.comparison.runner import compare
from gpubmf.errors import DeviceError, GpubmfError, InputError, TooLargeError
from gpubmf.factors.factorization import Factor, Factorization
from gpubmf.factors.objective import Objective
from gpubmf.output.matrices import write
from gpubmf.output.tables import Table
from gpubmf.quality.assessment import Assessment, assess
from gpubmf.quality.batch import Assessments, assess_many
from gpubmf.quality.description import describe
from gpubmf.quality.discovery import Interpretation, enlarge, interpret, reorder, residuals
from gpubmf.quality.mdl import mdl_curve
from gpubmf.quality.slides import slides_measure
from gpubmf.readers import read
from gpubmf.readers.factors import load
from gpubmf.readers.onehot import one_hot
from gpubmf.selection import choose_k, held_out

__version__ = "0.1.0"

__all__ = [
    "METHODS",
    "Assessment",
    "Assessments",
    "BitMatrix",
    "BooleanRank",
    "Comparison",
    "DeviceError",
    "Factor",
    "Factorization",
    "GpubmfError",
    "InputError",
    "Interpretation",
    "Interrupted",
    "Objective",
    "Run",
    "Table",
    "TooLargeError",
    "as_matrix",
    "assess",
    "assess_many",
    "boolean_product",
    "boolean_rank",
    "choose_k",
    "compare",
    "datasets",
    "describe",
    "enlarge",
    "factorize",
    "held_out",
    "interpret",
    "load",
    "mdl_curve",
    "one_hot",
    "options",
    "read",
    "reorder",
    "residuals",
    "slides_measure",
    "sweep",
    "write",
]
