"""A new algorithm beside the baselines: means over draws and seeds, ranks, plots and LaTeX.

    python new_algorithm.py [FILE ...]

Without files, it runs on planted data with more and more noise.
"""

import sys
from pathlib import Path

import numpy as np

import gpubmf


def random_rows(X, k, seed):
    """Take a row with uncovered ones as a pattern, for each row that has most of it."""
    rng = np.random.default_rng(seed)
    uncovered, rows, columns = X.copy(), [], []
    while uncovered.any() and len(rows) < k:
        weights = uncovered.sum(axis=1)
        pattern = X[rng.choice(len(X), p=weights / weights.sum())]
        rows.append(X[:, pattern].mean(axis=1) > 0.5)
        columns.append(X[rows[-1]].mean(axis=0) > 0.5)
        uncovered[np.ix_(rows[-1], columns[-1])] = False
    return np.transpose(rows), np.array(columns)


files = {Path(file).stem: gpubmf.read(file) for file in sys.argv[1:]}
data = files or gpubmf.datasets.family(200, 50, 8, density=0.2, noise=[0, 0.05, 0.1])
result = gpubmf.compare(data, [random_rows, "grecond", "asso", "panda+"], k=8, seeds=range(3))
print(result.table())
Path("tables.tex").write_text(result.to_latex(), encoding="utf-8")
result.plot(measure=result.measure).figure.savefig("means.png")
if len(result.data_sets) > 1:
    ranks = result.ranks()
    print(ranks, ranks.pairs("random_rows"), sep="\n")
    ranks.plot().figure.savefig("ranks.png")
