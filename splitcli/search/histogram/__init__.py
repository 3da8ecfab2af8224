"""The splitter for large nodes: sum by bin, bound each bin, and sort only those that could win."""
