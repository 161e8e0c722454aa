"""Factors as features: a scikit-learn transformer, and the paper's downstream test."""

from typing import Any, NamedTuple

import numpy as np

from gpubmf.errors import needs_extra
from gpubmf.factorize import METHODS, factorize, lookup
from gpubmf.kernels.devices import Array, beside, minds_the_card, on_gpu, to_host
from gpubmf.kernels.guard import methods_mind_the_card
from gpubmf.matrix.bitmatrix import BitMatrix, match_rows
from gpubmf.matrix.convert import as_matrix
from gpubmf.quality.assessment import assess

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
    from sklearn.model_selection import check_cv, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.tree import DecisionTreeClassifier
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["BMF", "Downstream", "downstream_test"]


@methods_mind_the_card
class BMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Boolean matrix factorization as a transformer: a row's features are its factors.

    Input on a GPU gives CuPy arrays.

    Parameters
    ----------
    n_components : int, optional
        The most factors. By default, as many as the method finds.
    method : str
        As in `gpubmf.factorize`.
    coverage, threshold, device
        As in `gpubmf.factorize`.
    options : dict, optional
        The method's own options, such as ``{"tau": 0.9}``.
    rule : {"contain", "regress"}, optional
        As in `gpubmf.Factorization.transform`.
    random_state : int, RandomState or None
        The seed, for a method that takes one.

    Attributes
    ----------
    components_ : bool array (n_components_, n_features_in_)
    n_components_ : int
    factorization_ : gpubmf.Factorization

    Examples
    --------
    >>> from gpubmf.sklearn import BMF
    >>> bmf = BMF(2).fit([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    >>> bmf.transform([[1, 1, 0]]).tolist(), bmf.get_feature_names_out().tolist()
    ([[1.0, 0.0]], ['bmf0', 'bmf1'])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "grecond",
        coverage: float | None = None,
        threshold: float | None = None,
        options: dict[str, Any] | None = None,
        rule: str | None = None,
        device: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.coverage = coverage
        self.threshold = threshold
        self.options = options
        self.rule = rule
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "BMF":
        """Factorize X (n_samples, n_features). `y` is ignored."""
        options = dict(self.options or {})
        if "seed" in lookup(self.method).defaults and "seed" not in options:
            state = self.random_state
            is_seed = isinstance(state, int | np.integer)
            options["seed"] = (
                state if is_seed else int(check_random_state(state).randint(2**31 - 1))
            )
        limits: dict[str, Any] = {"k": self.n_components, "coverage": self.coverage}
        data = self._pack(X, reset=True)
        found = factorize(data, self.method, device=self.device, **limits, **options)
        self.factorization_ = found
        self.n_components_ = self._n_features_out = found.k
        return self

    @property
    def components_(self) -> Array:
        return self.factorization_.B

    def transform(self, X: Any) -> Array:
        """The factors of each row, as 0 and 1 in float32: (n_samples, n_components_)."""
        return self._codes(self._pack(X, reset=False)).astype(np.float32)

    def inverse_transform(self, X: Any) -> Array:
        """The features that codes (n_samples, n_components_) stand for, as 0 and 1 in float32.

        Labelled codes are matched by name.
        """
        check_is_fitted(self)
        codes, names = as_matrix(X), tuple(self.get_feature_names_out())
        if set(codes.column_labels or ()) & set(names):
            codes = match_rows(codes.T, names, "factor").T.replace(column_labels=None)
        return self.factorization_.inverse_transform(codes).astype(np.float32)

    def score(self, X: Any, y: Any = None) -> float:
        """The coverage of X by its own codes: 1 is exact. X without ones counts as having one.

        A covered zero weighs against an uncovered one as it did in the fit.
        """
        data = self._pack(X, reset=False)
        codes, found = self._codes(data), self.factorization_
        if not data.count():
            covered = as_matrix(found.inverse_transform(codes), missing=data.missing)
            return 1 - found.objective.zero_cost * covered.count()
        scores = assess(data, (codes, found.packed_B), device=self.device)
        cost = scores.undercover[-1] + found.objective.zero_cost * scores.overcover[-1]
        return float(1 - cost / scores.undercover[0])

    def _codes(self, data: BitMatrix) -> Array:
        placed = data if self.device == "auto" else data.to_device(self.device)
        return beside(self.factorization_.transform(placed, rule=self.rule), data.words)

    def _pack(self, X: Any, *, reset: bool) -> BitMatrix:
        if not reset:
            check_is_fitted(self)
        if isinstance(X, BitMatrix) or _is_on_gpu(X):  # scikit-learn would make it a NumPy array.
            data = as_matrix(X, threshold=self.threshold)
            validate_data(self, data, reset=reset, skip_check_array=True)
            return data
        hidden = np.ma.getmaskarray(X) if np.ma.is_masked(X) else None
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        X = validate_data(
            self, X, reset=reset, accept_sparse=("csr", "csc", "coo"), ensure_all_finite=finite
        )
        data = as_matrix(X, threshold=self.threshold, missing=hidden)
        return data.replace(column_labels=getattr(self, "feature_names_in_", None))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.method in METHODS and METHODS[self.method].honours_missing
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _is_on_gpu(X: Any) -> bool:
    """Whether X is an array, a sparse matrix or a list of rows on a GPU."""
    if isinstance(X, list | tuple):
        return bool(X) and _is_on_gpu(X[0])
    is_sparse = hasattr(X, "nnz") and on_gpu(getattr(X, "data", None))
    return is_sparse or hasattr(X, "__cuda_array_interface__") or on_gpu(X)


class Downstream(NamedTuple):
    """A classifier's accuracy in each fold."""

    attributes: np.ndarray
    factors: np.ndarray

    @property
    def gain(self) -> float:
        """The mean accuracy on the factors minus that on the attributes."""
        return float(self.factors.mean() - self.attributes.mean())


@minds_the_card
def downstream_test(
    X: Any, y: Any, bmf: BMF | None = None, classifier: Any = None, *, cv: Any = 5
) -> Downstream:
    """Cross-validate a classifier on the factors of X and on its attributes, in the same folds.

    The factorization is fitted inside each fold.

    Parameters
    ----------
    X : (n, m) Boolean matrix, without the class
    y : (n,) classes
    bmf : BMF, optional
        By default exact GreConD. Its `threshold` applies to the attributes too.
    classifier : scikit-learn classifier, optional
        By default a decision tree.
    cv : int or splitter

    References
    ----------
    Outrata, "Boolean factor analysis for data preprocessing in machine learning", ICMLA 2010.

    Examples
    --------
    >>> import gpubmf.sklearn
    >>> X, truth = gpubmf.datasets.planted(200, 30, 4, density=0.3)
    >>> gpubmf.sklearn.downstream_test(X, truth.A[:, 0]).factors.shape
    (5,)
    """
    bmf = BMF() if bmf is None else bmf
    classifier = DecisionTreeClassifier(random_state=0) if classifier is None else classifier
    data = as_matrix(X, threshold=bmf.threshold).to_device("cpu")
    cells = data.to_array()
    if data.missing is not None:
        cells = np.where(data.missing.to_array(), np.float32("nan"), cells)
    y = to_host(y) if on_gpu(y) else y
    folds = list(check_cv(cv, y, classifier=True).split(cells, y))
    pipeline = make_pipeline(clone(bmf).set_params(threshold=None), classifier)
    scoring = {"cv": folds, "scoring": "accuracy", "error_score": "raise"}
    return Downstream(*(cross_val_score(m, cells, y, **scoring) for m in (classifier, pipeline)))
