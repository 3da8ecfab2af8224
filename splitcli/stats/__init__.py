"""Sufficient statistics of the target: the sums from which any criterion can be worked out."""
