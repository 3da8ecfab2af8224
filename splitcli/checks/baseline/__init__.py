"""Record what a table looks like, and compare later ones with it."""
