"""A table as pieces to map over: in memory, on disk or on a cluster."""
