"""The coverage curve of one factorization, and the measures that follow from it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from array_api_compat import is_dask_array

from gpubmf import checks
from gpubmf.errors import InputError
from gpubmf.factors.factorization import FactorsLike
from gpubmf.io.tables import Table
from gpubmf.kernels import metric
from gpubmf.kernels.devices import Array
from gpubmf.matrix.convert import MatrixLike
from gpubmf.quality.tally import tally, tally_blocks

if TYPE_CHECKING:
    import pandas as pd

_CURVES = "errors", "undercover", "overcover", "coverage", "precision", "recall"
_SHOWN_PREFIXES = 11


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """How well the first l factors explain the data, for l = 0..k.

    Attributes
    ----------
    undercover, overcover : int64 arrays (k + 1,)
        The ones that are not covered, and the zeros that are. Unknown cells count in neither.
    errors : int64 array (k + 1,)
        Their sum.
    coverage : float array (k + 1,)
        One minus `errors` over the ones of the data. It can fall, and it can be negative.
    precision, recall : float arrays (k + 1,)
        The share of ones among the known cells that are covered (1 if there are none), and the
        share of the ones that is covered. Where many ones read as zeros, good factors have a high
        recall, and a precision far above the density, although their coverage is low.
    shape : (int, int)
    M : int
        The number of factors that would save nothing; q_afp rewards staying below it.
    q_dbp, q_afp : float
        The paper's measures of early coverage and of few factors. They compare factorizations of
        one data set only; q_afp can be above 1 or below 0.
    """

    undercover: np.ndarray
    overcover: np.ndarray
    shape: tuple[int, int]
    M: int

    @property
    def k(self) -> int:
        return len(self.undercover) - 1

    @cached_property
    def errors(self) -> np.ndarray:
        return self.undercover + self.overcover

    @cached_property
    def coverage(self) -> np.ndarray:
        return 1 - self.errors / self.errors[0]

    @cached_property
    def precision(self) -> np.ndarray:
        hits = self.undercover[0] - self.undercover
        return 1 - self.overcover / np.maximum(1, hits + self.overcover)

    @cached_property
    def recall(self) -> np.ndarray:
        return 1 - self.undercover / self.undercover[0]

    @cached_property
    def _quality(self) -> tuple[Array, Array]:
        return metric.quality(self.errors[None, :], np.array([self.k]), self.M)

    @property
    def q_dbp(self) -> float:
        return float(self._quality[0][0])

    @property
    def q_afp(self) -> float:
        return float(self._quality[1][0])

    def q(self, w: float = 0.5) -> float:
        """The paper's combined measure, ``w * q_dbp + (1 - w) * q_afp``."""
        return combine(self.q_dbp, self.q_afp, w)

    def coverage_at(self, factors: int) -> float:
        """The coverage of the first `factors` factors, or of all if there are fewer."""
        return float(self.coverage[min(checks.whole("factors", factors), self.k)])

    def factors_for(self, coverage: float) -> int | None:
        """The fewest leading factors that reach `coverage`, or None if none do."""
        allowed = math.floor((1 - checks.share("coverage", coverage)) * int(self.errors[0]))
        enough = np.flatnonzero(self.errors <= allowed)
        return int(enough[0]) if len(enough) else None

    def q_dbp_curve(self) -> np.ndarray:
        """The partial sums of q_dbp for l = 0..k factors."""
        return np.concatenate(([0.0], np.cumsum(metric.dbp_terms(self.errors[None, :]))))

    def q_afp_curve(self) -> np.ndarray:
        """The partial sums of q_afp for 0, 1, ... percent of coverage, up to the final one."""
        errors = self.errors[None, :]
        step, terms, closing = metric.afp_terms(errors, np.array([self.k]), self.M)
        final = max(0, int(metric.percents(errors)[0, -1]))
        per_step = np.bincount(step[step >= 0], terms[step >= 0], minlength=final)
        return np.cumsum(np.concatenate((per_step, closing)))

    def to_frame(self) -> pd.DataFrame:
        """The curves as a pandas frame, one row for each number of factors."""
        import pandas as pd

        return pd.DataFrame({name: getattr(self, name) for name in _CURVES}).rename_axis("factors")

    def _repr_html_(self) -> str:
        prefixes = np.unique(np.linspace(0, self.k, _SHOWN_PREFIXES).round().astype(int))
        columns = [prefixes, *(getattr(self, name)[prefixes] for name in _CURVES)]
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        return Table(repr(self)[1:-1], ["factors", *_CURVES], rows).to_html()

    def __repr__(self) -> str:
        return (
            f"<Assessment of {self.shape[0]:,} x {self.shape[1]:,}: k = {self.k:,}, "
            f"errors = {self.errors[-1]:,}, coverage = {self.coverage[-1]:.3f}, "
            f"precision = {self.precision[-1]:.3f}, recall = {self.recall[-1]:.3f}, "
            f"q(0.5) = {self.q():.3f}, M = {self.M:,}>"
        )


def combine[Measure: (float, np.ndarray)](q_dbp: Measure, q_afp: Measure, w: float) -> Measure:
    """Equation (10)."""
    w = float(checks.share("w", w))
    return w * q_dbp + (1 - w) * q_afp


def require_ones(ones: int) -> int:
    if not ones:
        raise InputError("the data have no ones, so coverage is not defined")
    return ones


def trivial_size(shape: tuple[int, int], M: int | None) -> int:
    """The caller's M, or by default the shorter side."""
    return min(shape) if M is None else checks.whole("M", M, least=1)


def assess(
    X: MatrixLike,
    factorization: FactorsLike,
    *,
    M: int | None = None,
    threshold: float | None = None,
    missing: MatrixLike | None = None,
    device: str = "auto",
) -> Assessment:
    """Measure a factorization of X, with its factors in the order given.

    Parameters
    ----------
    X : (n, m) Boolean matrix
        A Dask array is scored by blocks of rows, on the current Dask client if there is one.
    factorization : Factorization, or a pair of matrices A (n, k) and B (k, m)
        Labelled factors are matched to a labelled X by name.
    M : int, optional
        The number of factors that would save nothing. By default ``min(n, m)``.
    threshold, missing
        As in `as_matrix`. Unknown cells are left out of every count.
    device : {"auto", "cpu", "cuda"}

    Returns
    -------
    Assessment
        The errors and the coverage of each prefix, and the metric q.

    References
    ----------
    Belohlavek, Outrata and Trnecka, "Toward quality assessment of Boolean matrix factorizations",
    Information Sciences, 2018.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 1, 0, 0], [1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 1, 1, 1, 1], [0, 0, 0, 1, 1]]
    >>> a = gpubmf.assess(X, gpubmf.factorize(X))
    >>> a.errors.tolist(), a.factors_for(0.9), round(a.q(w=0.5), 3)
    ([14, 6, 2, 1, 0], 3, 0.63)
    """
    count = tally_blocks if is_dask_array(X) else tally
    covered, ones, shape = count(X, factorization, missing, threshold, device)
    undercover, overcover = metric.curves(covered, require_ones(ones))
    return Assessment(undercover[0], overcover[0], shape, trivial_size(shape, M))
