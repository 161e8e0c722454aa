"""The kernels of local search: `covers` and `sides` hold the steps, `chains` the kernels."""
