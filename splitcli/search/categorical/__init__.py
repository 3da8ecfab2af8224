"""Split a categorical feature, given the statistics of each of its levels."""
