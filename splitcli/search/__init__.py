"""Find the exact best split of every feature in many nodes at once. `splitter.py` is the way in.

Glossary
--------
feature     A column that can be searched. It is *ordered* (numbers, dates) or categorical.
key         An ordered feature's value as an unsigned integer in the same order. Missing is last.
level       One value of a categorical feature. Its *code* is its place in name order.
cut         The test "key <= k". With a side for the missing rows, it splits an ordered feature.
grouping    The branch that each level goes to. It splits a categorical feature.
frontier    The nodes of one depth, which are searched together.
segment     One of many short arrays laid end to end, usually one feature in one node.
statistics  The sufficient statistics of some rows: their number, their weight, and their *parts*,
            which are each class's weight or the weighted sum of the target. They are integers, so
            they add up exactly in any order.
stratum     A row's class, or in regression whether it lies above its node's centre.
criterion   Turns statistics into gain. A *share* is gain as a fraction of the node's impurity.
bin         A range of keys. Bins only save work: no result depends on them.
histogram   The statistics of each bin or level.
bound       The most that any cut inside a bin could gain. A bin is *open* until that rules it out.
splitter    Searches some nodes, by sorting their rows or from their histograms.

Shapes
------
coded rows        (features, rows)
statistics        rows and weights (...), parts (parts, ...); two classes need one part
histogram         (statistics, strata, nodes × width); a *cell* is node × width + bin or code
best splits       (features, nodes); a *pair* is feature × nodes + node

Work is budgeted in cells of any array, by constants named *_CELLS. A floor such as 1e-300 under a
divisor only keeps 0 ÷ 0 at 0.

Six rows
--------
    x       1    2    3    4    5    6          Gini impurity 0.5
    y       a    a    b    a    b    b

The sort splitter keeps running sums, and scores the cut after each row:

    rows    1    2    3    4    5
    part a  1    2    2    3    3
    share  1/5  1/2  1/9  1/2  1/5

The cuts after 2 and 4 tie, so the lower wins. It is reported halfway to the next value: x <= 2.5.

The histogram splitter, with the bins 1-3 and 4-6, sees only (3 rows, 2 a) and (3 rows, 1 a). Their
edge scores 1/9. At best the first bin starts with both its a's, (2 rows, 2 a), for a share of 1/2.
That bound beats 1/9, so the bin stays open and its rows are fetched and sorted; so are the second
bin's. In a large node, all but a few bins are ruled out unseen.
"""
