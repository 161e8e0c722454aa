"""The bounds on the Boolean rank. Plain NumPy checks each factorization and each certificate."""

import numpy as np

import gpubmf
from benchmarks.certificate import check_certificate
from benchmarks.harness import at_most, check, figure, once, wrong_cells

SECONDS = 20
PROVED = "dblp domino emea firewall1 healthcare paleo zoo apj customer dna advertisement"
PROVED += " americas_small americas_large rmplib_plain_large_02 mushroom"
HEADER = ["matrix", "lower", "upper", "lower bound by", "s", "target"]


def crown(n):
    return ~np.eye(n, dtype=bool)


def polygon(n):
    return crown(n) & np.roll(crown(n), 1, axis=1)


def planted(n, rank, density):
    return gpubmf.datasets.planted(n, n, rank, density=density).X.to_array()


def row(name, X, *, gap=None, upper=None, **options):
    """The checked bounds, and whether they keep to a `gap` or to an `upper` bound."""
    seconds, bounds = once(gpubmf.boolean_rank, X, **options)
    check(not wrong_cells(X, bounds.factorization), f"factorization of {name}")
    check(check_certificate(bounds.certificate, X, X) == bounds.lower, f"lower bound of {name}")
    if upper is None:
        target = f"gap {at_most(bounds.upper - bounds.lower, gap)}"
    else:
        target = f"upper {at_most(bounds.upper, upper)}"
    return [name, bounds.lower, bounds.upper, bounds.proof, figure(seconds), target]


def run(data):
    gpubmf.boolean_rank(polygon(13), effort=0.1)  # It loads the kernels.
    rows = [
        row(name, data.matrix(name).to_array(), gap=0) for name in data.available(PROVED.split())
    ]
    yield gpubmf.Table("Boolean rank at default effort", HEADER, rows)

    limit = {"time_limit": SECONDS}
    rows = [row(f"crown of {n}", crown(n), gap=0, **limit) for n in (10, 20, 70, 252, 924)]
    for n, upper in {13: 7, 21: 7, 33: 9, 55: 10}.items():
        rows.append(row(f"{n}-gon", polygon(n), upper=upper, **limit))
    rows += [
        row("Kronecker square of the crown of 5", np.kron(crown(5), crown(5)), upper=16, **limit),
        row("1,000 x 1,000 from 500 factors", planted(1000, 500, 0.01), gap=0, **limit),
        row("500 x 500 from 50 factors", planted(500, 50, 0.2), upper=50, **limit),
    ]
    targets = {"chess": {"gap": 10}, "rmplib_comp_03_1": {"upper": 3000}}
    for name in data.available(targets):
        rows.append(row(name, data.matrix(name).to_array(), **targets[name], **limit))
    yield gpubmf.Table(f"Boolean rank within {SECONDS} s", HEADER, rows)
