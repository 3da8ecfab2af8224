"""`views/` turns a result into blocks, and `formats/` writes blocks or a result as text."""
