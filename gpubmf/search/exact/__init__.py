"""Exact factorization with the fewest factors, as a colouring of the ones.

Two ones (i, j) and (a, b) can share a factor exactly if X[i, b] and X[a, j] are ones too; call
them compatible. An exact factorization is a partition of the ones into classes of compatible cells.
"""
