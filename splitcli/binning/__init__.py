"""The best few bins of a column. `binner.py` is the way in.

bin         One of the intervals, or groups of levels, that are reported. The search's own bins,
            which only save work, play no part in the result.
cell        One value or level, or a run of values, with its statistics. Bins are made of cells.
boundary    A place between cells. Of m cells, 0 is before the first and m after the last.
running     The statistics before each boundary, so that a bin's are the difference of two.
score       What a bin adds to the objective, or -inf if it may not be a bin.
"""
