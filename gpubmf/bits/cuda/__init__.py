"""CUDA kernels for the primitives, launched through CuPy.

`launch` has a function for each primitive. Each is `checked` on the user's own card before its
first use, on the small cases in `trials`.
"""
