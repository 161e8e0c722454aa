"""Factors of noisy and incomplete data, by Gibbs sampling with learned rates.

`model` has the probabilities, `chains` the sweeps, `moves` the jumps that sweeps cannot make, and
`schedule` the course of a run. `estimate` makes one factorization of the samples.
"""
