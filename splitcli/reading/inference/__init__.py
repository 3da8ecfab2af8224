"""From cells of text to columns of numbers, dates or categories."""
