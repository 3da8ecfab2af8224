"""Find the exact best splits of a partitioned table. docs/architecture.md is the map."""
