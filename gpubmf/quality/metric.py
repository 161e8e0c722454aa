"""The terms of the metric q. They lie among the kernels, since a GPU sums them in one launch."""

from gpubmf.kernels.metric import afp_terms, dbp_terms, percents

__all__ = ["afp_terms", "dbp_terms", "percents"]
