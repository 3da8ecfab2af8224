"""A quick, lenient look at every pair, which leaves few for the careful test."""

from functools import partial

import numpy as np

from splitcli.chance.excess import TINY
from splitcli.chance.tails import chi_square_tail
from splitcli.pairs.codes import PARTS, RESOLUTIONS, ROWS, WEIGHT, PairRows, PairTable
from splitcli.partitions.base import added
from splitcli.partitions.threads import stage
from splitcli.util.arrays import Array, batches, concat_fields, take_fields
from splitcli.util.structs import struct

BATCH_CELLS = 1 << 20
BATCH_ROWS = 200_000_000  # pairs × rows, between reports of progress
SWEEPS = 6


@struct
class Screened:
    """Arrays end with the pairs."""

    chance: Array  # (views, resolutions, pairs), for one pair alone
    size: Array  # the same shape
    portion: Array  # the same shape: the residue over all that the pair's cells explain
    dependence: Array  # of the two columns on each other: chi-squared per row, less chance's


def screen(table: PairTable, pairs: Array) -> Screened:
    """`pairs` is (pairs, 2) places in the table's columns."""
    finest = [column.coarse[-1].astype(np.uint8) for column in table.columns]
    widths = np.array([int(codes.max()) + 1 for codes in finest])
    coarse = table.rows.map(partial(_coarsened, finest))
    merges = _merges(table, widths.max())
    # Pairs of like shape go together, so that few cells are padding.
    shapes = widths[pairs] > RESOLUTIONS[-1][0] + 1
    kinds, found, order = shapes @ [2, 1], [], list[int]()
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        shape = tuple(widths[pairs[alike]].max(axis=0).tolist())
        cost = max(np.prod(shape) * len(table.total) / BATCH_CELLS, table.total[ROWS] / BATCH_ROWS)
        for some in batches(np.full(len(alike), cost), 1):
            stage(f"Screening pairs: {len(order):,} of {len(pairs):,} done")
            own = pairs[alike[some]]
            grids = coarse.fold(partial(_grids, own, shape), added)
            down, across = (merges[:, own[:, side], : shape[side]] for side in (0, 1))
            found.append(_judged(table, grids, down, across))
            order += alike[some].tolist()
    return take_fields(concat_fields(found), np.argsort(order))


def _coarsened(tables: list[Array], rows: PairRows) -> PairRows:
    codes = [table.take(codes) for table, codes in zip(tables, rows.codes, strict=True)]
    return PairRows(np.array(codes), rows.target, rows.weight, rows.classes)


def _grids(pairs: Array, shape: tuple[int, ...], rows: PairRows) -> Array:
    """(sums, pairs, down, across)"""
    size, grids = shape[0] * shape[1], []
    for first, second in pairs.tolist():
        cell = np.multiply(rows.codes[first], shape[1], dtype=np.uint16)
        cell += rows.codes[second]
        grids.append(rows.sums(cell, size))
    return np.stack(grids, axis=1).reshape(-1, len(pairs), *shape)


def _merges(table: PairTable, width: int) -> Array:
    """Each finest code's code at each resolution, as (resolutions, columns, width, width) flags.
    Pooled levels have none: their own effects are unknown, and would look like a residue."""
    merges = np.zeros((len(RESOLUTIONS), len(table.columns), width, width))
    for place, column in enumerate(table.columns):
        kept = slice(column.width - column.pooled)
        for resolution, codes in enumerate(column.coarse):
            merges[resolution, place, column.coarse[-1][kept], codes[kept]] = 1
    return merges


def _judged(table: PairTable, finest: Array, downs: Array, acrosses: Array) -> Screened:
    chances, sizes, portions = np.ones((3, len(table.views), len(RESOLUTIONS), finest.shape[1]))
    for resolution, merges in enumerate(zip(downs, acrosses, strict=True)):
        down, across = (m[..., : max(m.any(axis=(0, 1)).sum(), 1)] for m in merges)
        grids = down.swapaxes(1, 2) @ finest @ across
        weight, parts = grids[WEIGHT], grids[PARTS]
        filled = weight > 0
        freedom = filled.sum(axis=(1, 2)) - filled.any(axis=1).sum(1) - filled.any(axis=2).sum(1)
        freedom = (freedom + 1).clip(0) * max(len(parts) - 1, 1)
        residues = _squares(additive_residue(weight, parts), weight)
        explained = _squares(parts - weight * _means(table)[:, None, None, None], weight)
        for number, view in enumerate(table.views):
            residue, whole = residues[view].sum(axis=0), table.variance[view].sum()
            between = explained[view].sum(axis=0) + TINY
            within = (1 - between / (table.total[WEIGHT] * whole + TINY)).clip(0.01)
            noise = within * table.noise[view].sum() / max(len(parts) - 1, 1) + TINY
            least = table.least_residue(view)
            if table.dataset.classes:
                # Strong columns all leave a residue in rates. It must not crowd out a real one.
                some = np.flatnonzero(residue > np.maximum(least / 2, 2 * freedom * noise))
                in_odds = _squares(_odds_residue(weight[some], parts[:, some]), weight[some])
                residue[some] = np.minimum(residue[some], in_odds.sum(axis=0))
            portions[number, resolution] = residue / between
            tail = chi_square_tail(residue / noise, np.maximum(freedom, 1))
            chances[number, resolution] = np.where(freedom, tail, 1)
            sizes[number, resolution] = residue / least * (freedom > 0)
    rows = finest[ROWS]
    expected = rows.sum(axis=1, keepdims=True) * rows.sum(axis=2, keepdims=True) / table.total[ROWS]
    beyond_chance = _squares(rows - expected, expected) - (expected > 0).sum(axis=(1, 2))
    return Screened(chances, sizes, portions, beyond_chance / table.total[ROWS])


def _means(table: PairTable) -> Array:
    return table.total[PARTS] / table.total[WEIGHT]


def _squares(sums: Array, weight: Array) -> Array:
    return np.einsum("...ij,...ij->...", sums, sums / (weight + TINY))


def additive_residue(weight: Array, parts: Array) -> Array:
    """What the least-squares sum of a row's and a column's effect leaves of each cell's sums."""
    within = weight / (weight.sum(axis=-1, keepdims=True) + TINY)
    left = parts - within * parts.sum(axis=-1, keepdims=True)
    totals = weight.sum(axis=-2)[..., None]
    # The effects are known only up to a constant, which a trace of ridge settles.
    ridge = 1e-10 * totals.sum(axis=-2, keepdims=True) + 1e-100
    gram = np.eye(weight.shape[-1]) * (totals + ridge) - weight.swapaxes(-1, -2) @ within
    effects = np.linalg.solve(gram, np.moveaxis(left.sum(axis=-2), 0, -1))
    fitted = weight * np.moveaxis(effects, -1, 0)[..., None, :]
    return left - fitted + within * fitted.sum(axis=-1, keepdims=True)


def _odds_residue(weight: Array, parts: Array) -> Array:
    """The same where the effects multiply the odds, by iterative proportional fitting."""
    fitted = weight * np.ones_like(parts)
    margins = [(axis, parts.sum(axis=axis, keepdims=True)) for axis in (-1, -2, 0)]
    for axis, margin in margins * SWEEPS:
        fitted *= margin / (fitted.sum(axis=axis, keepdims=True) + TINY)
    return parts - fitted
