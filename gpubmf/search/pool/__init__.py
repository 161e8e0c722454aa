"""Swaps of single factors, on the host: the kind of move that pays when factors are many.

`layout` turns a matrix and its factors into a board and back, and `swaps` anneals on that board.
"""
