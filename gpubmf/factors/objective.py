"""What a fit minimised, and under which limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gpubmf import checks

_WEIGHTS = {"w_plus": "w_plus", "w_minus": "w_minus"}
_OPTIONS = {
    "asso": _WEIGHTS,
    "grecond+": {"w": "w_minus"},
    "search": _WEIGHTS | {"overcover": "overcover", "min_rows": "min_rows"},
}
"""For each method that has weights or limits, the field that each of those options sets."""


@dataclass(frozen=True)
class Objective:
    """The weights and limits of a fit. Whatever later refits or reorders its factors keeps them.

    Each field is the option of "search" that has its name, and is saved with the result.

    Attributes
    ----------
    w_plus, w_minus : float
        The cost of a one that is not covered, and of a zero that is.
    overcover : bool
        False forbids covering a zero.
    min_rows : int
        The least number of rows that a factor may have.

    Examples
    --------
    >>> import gpubmf
    >>> gpubmf.factorize([[1, 1], [1, 0]], "grecond+", w=3).objective
    Objective(w_plus=1, w_minus=3, overcover=True, min_rows=1)
    """

    w_plus: float = 1
    w_minus: float = 1
    overcover: bool = True
    min_rows: int = 1

    def __post_init__(self) -> None:
        _ = self.worth  # It checks the weights.
        checks.flag("overcover", self.overcover)
        checks.whole("min_rows", self.min_rows, least=1)

    @classmethod
    def of(cls, method: str | None, options: Mapping[str, Any]) -> "Objective":
        """The weights and limits among the options of a built-in method.

        Users' own methods may mean something else by the same names.
        """
        names = _OPTIONS.get(method or "", {})
        given = {names[option]: value for option, value in options.items() if option in names}
        return cls(**given) if given else PLAIN

    @property
    def worth(self) -> tuple[int, int]:
        """The reward for covering a one and the penalty for covering a zero, as whole numbers."""
        ratio = checks.positive("w_plus", self.w_plus) / checks.positive("w_minus", self.w_minus)
        return checks.weight_ratio("w_plus / w_minus", ratio)

    @property
    def zero_cost(self) -> float:
        """How many uncovered ones cost as much as one covered zero."""
        reward, penalty = self.worth
        return penalty / reward


PLAIN = Objective()
"""Every wrong cell costs the same, and there are no limits."""
