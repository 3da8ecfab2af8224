"""Delimited text: its dialect, where its table starts and ends, and its cells."""
