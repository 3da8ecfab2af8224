"""The records that analyses return, and the form in which they are stored."""
