"""A table coded as integers for the search."""
