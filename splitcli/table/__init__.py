"""A table's typed columns, what they hold, and the rules that select their rows."""
