"""From sparse counts with drop-out to named gene programmes.

    python gene_counts.py [CELLS GENES]

It makes up counts of that size; 100000 20000 takes under 2 GB. For real counts, put
``gpubmf.read("matrix.mtx.gz", threshold=0)`` in place of ``gpubmf.as_matrix``.
"""

import sys

import numpy as np
from scipy import sparse

import gpubmf

n_cells, n_genes = map(int, sys.argv[1:] or (3000, 1000))
noise = {"additive": 0.005, "destructive": 0.6}
expressed, truth = gpubmf.datasets.planted(n_cells, n_genes, 8, density=0.04, **noise)
rng = np.random.default_rng(0)


def counts_of(cells):
    """From 1 to 8 reads for each gene that is seen in these cells."""
    seen = np.flatnonzero(expressed.take_rows(cells).to_array()).astype("i4")
    reads = rng.integers(1, 9, len(seen), dtype="i2")
    return sparse.csr_array((reads, np.divmod(seen, n_genes)), shape=(len(cells), n_genes))


batches = np.array_split(np.arange(n_cells), 1 + n_cells // 500)
counts = sparse.vstack([counts_of(batch) for batch in batches])
genes = [f"GENE{j}" for j in range(n_genes)]

X = gpubmf.as_matrix(counts, threshold=0).replace(column_labels=genes)
found = gpubmf.posterior(X)
programmes = found.factorization
print(found)
print(f"A gene of an active programme is missed {1 - found.rates[0]:.0%} of the time.")
print(gpubmf.recovery(programmes, truth))

view = gpubmf.interpret(X, programmes)
print(view.table())
print(view.columns(0).head())
programmes.save("programmes.npz")
