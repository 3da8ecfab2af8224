"""Columns that matter together, and columns that say the same. `finder.py` is the way in.

fine code    One of about ninety quantiles of a number, or a level. Separate effects are fitted on
             these, as coarse bins would leave a false residue where columns are correlated.
resolution   A merging of the fine codes into a few coarse ones, between which a pair is tested.
part         What is added up: each class's weight, or a numeric target and its normal score.
residue      What the best sum of separate effects leaves unexplained in a pair's coarse cells.
size         A residue's mean square, in units of the least that is worth reporting.
axis         The few groups of one column in the grid that is reported.
"""
