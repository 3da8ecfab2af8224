"""What the reader refuses, so that a stray file cannot take all time and memory."""

MAX_COLUMNS = 100_000
MAX_CELL_BYTES = 10_000_000
MAX_LINE_BYTES = 50_000_000
