"""Refusing a goal that the limits rule out, with the line and the limits that do."""

import numpy as np

from gpubmf.engine.method import Goal
from gpubmf.errors import InputError
from gpubmf.factors.factorization import Factorization
from gpubmf.factors.objective import Objective
from gpubmf.kernels.devices import to_host
from gpubmf.kernels.primitives import count
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.labels import named


def require_reachable(data: BitMatrix, objective: Objective, goal: Goal) -> None:
    """Refuse if the lines with more ones than their factors can hold cause too many errors."""
    if goal.k is not None:
        return
    sides = (data, objective, "row", "columns"), (data.T, objective.turned(), "column", "rows")
    for matrix, limits, line, across in sides:
        width, load = limits.max_columns, limits.max_factors_per_row
        if width is None or load is None:
            continue
        ones = to_host(count(matrix.rows))
        beyond = np.maximum(0, ones - min(width * load, matrix.shape[1]))
        if beyond.sum() > goal.max_error:
            (name,) = named(np.array([ones.argmax()]), matrix.row_labels)
            raise InputError(
                f"the {line} {name!r} has {ones.max():,} ones, but max_{across}={width} and "
                f"max_factors_per_{line}={load} let it have only {width * load:,}. At least "
                f"{beyond.sum():,} ones stay uncovered; raise a limit, or ask for less coverage"
            )


def require_lawful(fixed: Factorization, objective: Objective, goal: Goal) -> None:
    """Refuse fixed factors that break a limit by their columns alone."""
    if goal.k is not None and goal.k < fixed.k:
        raise InputError(f"there are {fixed.k} fixed factors, and they count towards k={goal.k}")
    for name, width in zip(fixed.names, to_host(count(fixed.intents)).tolist(), strict=True):
        if not objective.min_columns <= width <= (objective.max_columns or width):
            limit = "min_columns" if width < objective.min_columns else "max_columns"
            raise InputError(
                f"the fixed factor {name!r} has {width:,} columns, "
                f"which {limit}={objective.limits[limit]} forbids"
            )
    loads, most = to_host(count(fixed.packed_B.columns)), objective.max_factors_per_column
    if most is not None and loads.max(initial=0) > most:
        (name,) = named(np.array([loads.argmax()]), fixed.column_labels)
        raise InputError(
            f"the column {name!r} is in {loads.max()} fixed factors, "
            f"which max_factors_per_column={most} forbids"
        )
