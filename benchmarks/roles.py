"""Role mining: the least size, and the fewest roles and least size under caps.

Plain NumPy multiplies each result out, and checks it against the data and the caps.
"""

import numpy as np

import gpubmf
from benchmarks.harness import at_most, check, figure, geometric_mean, wrong_cells

SIZE = {"w_factor": 1, "w_row": 1, "w_column": 1}
SIZE_SECONDS, CELL_SECONDS = 10, 5
LEAST_PUBLISHED = {
    "healthcare": 247,
    "domino": 545,
    "firewall1": 2_019,
    "emea": 4_900,
    "apj": 4_625,
    "americas_small": 9_584,
    "americas_large": 48_429,
    "customer": 31_582,
}
SIZE_TARGET, CAPPED_TARGET = 0.74, 0.8
_ROLES, _SIZE = 0, 1


def mined(X, **options):
    """The number and the size of exact roles."""
    found = gpubmf.factorize(X, "search", **options)
    check(not wrong_cells(X, found), "the roles are not exact")
    widths, loads = found.B.sum(axis=1), found.A.sum(axis=1)
    check(widths.max() <= (options.get("max_columns") or np.inf), "a role is too wide")
    check(loads.max() <= (options.get("max_factors_per_row") or np.inf), "too many roles a user")
    return found.k, int(found.k + widths.sum() + loads.sum())


def least_size(data):
    rows, shares = [], []
    for name in data.available(LEAST_PUBLISHED):
        roles, size = mined(data.matrix(name), time_limit=SIZE_SECONDS, **SIZE)
        shares.append(size / LEAST_PUBLISHED[name])
        rows.append([name, roles, size, LEAST_PUBLISHED[name], figure(shares[-1])])
    mean = geometric_mean(shares)
    rows.append(["geometric mean", "", "", "", f"{figure(mean)}; {at_most(mean, SIZE_TARGET)}"])
    header = ["data", "roles", "size", "least published", "share"]
    yield gpubmf.Table(f"Exact roles of least size, {SIZE_SECONDS} s each", header, rows)


def under_caps(data):
    """Each cell is searched twice, for the fewest roles and for the least size."""
    cells = data.reference("role-caps")["cells"]
    groups = {}
    for name in data.available(dict.fromkeys(cell[0] for cell in cells)):
        X = data.matrix(name)
        X = X.T if name == "emea" else X  # The tables have its users as rows.
        for _, width, load, roles, size in (cell for cell in cells if cell[0] == name):
            caps = {"max_columns": width, "max_factors_per_row": load}
            shares = share_of(roles, X, _ROLES, caps), share_of(size, X, _SIZE, caps | SIZE)
            groups.setdefault(name, []).append(shares)
    groups["all"] = [shares for group in groups.values() for shares in group]
    rows = [[name, len(group), *_summary(np.array(group))] for name, group in groups.items()]
    header = ["data", "cells", "more roles", "fewer roles", "larger", "size over published"]
    worse = int((np.array(groups["all"]) > 1).any(axis=1).sum())
    mean = geometric_mean(np.array(groups["all"])[:, _SIZE])
    title = f"Under caps. Cells worse: {at_most(worse, 0)}. Size: {at_most(mean, CAPPED_TARGET)}"
    yield gpubmf.Table(title, header, rows)


def share_of(published, X, measure, options):
    """Our value over the published one. Only where default effort misses it does it get 5 s."""
    ours = mined(X, effort=1, time_limit=CELL_SECONDS, **options)[measure]
    if ours > published:
        print(f"Default effort has {ours} for {published}: {X.shape}, {options}", flush=True)
        ours = mined(X, time_limit=CELL_SECONDS, **options)[measure]
    return ours / published


def _summary(shares):
    roles, sizes = shares.T
    counts = (roles > 1).sum(), (roles < 1).sum(), (sizes > 1).sum()
    return *map(int, counts), figure(geometric_mean(sizes))
