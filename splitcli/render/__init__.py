"""Results as tables, trees, plots and machine formats."""
