"""How often a column unrelated to the target would do as well. `judge.py` is the way in.

The tests do not look at the best split, which a few odd rows can make. They look at coarser sums,
whose spread under shuffling is known. docs/chance.md derives them.

quantile code   A number's place among about ninety quantiles of its column, closer in the tails.
outcome         A row's class, or the quantile code of a numeric target.
excess          A row's weight × how far its outcome lies above its node's mean. An outcome counts
                as 1 or 0 for each class, or as its normal score. There is one for each *part*.
jump            The size of the rare, large excesses that give a sum a heavy tail.
deviance        A statistic that is about chi-squared where the column is unrelated.
"""
