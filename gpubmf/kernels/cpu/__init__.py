"""Numba kernels for the primitives. `launch` has one function for each primitive.

A kernel is serial, allocates nothing, releases the GIL and works on a range of its batch;
`threads` runs short slices of that range.
"""
