"""One view of several tables. Each is treated as if alone, reduced, and given an equal say."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust._base.errors import InputError, counted, listing, naming
from deapclust._base.notes import notes_on
from deapclust._base.threads import reproducibly
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.geometry.neighbours import directions, nearest_others
from deapclust.geometry.nulls import TEST, spreads_against_nulls
from deapclust.tables.blocks import each_block
from deapclust.tables.profile import MOST_NARROW_COLUMNS, profile_numbers, spread_of_rows
from deapclust.tables.table import Table
from deapclust.views.coders import Coder
from deapclust.views.discrete import Indicators
from deapclust.views.gaps import fill_gaps
from deapclust.views.scales import Scaler
from deapclust.views.settings import SETTINGS
from deapclust.views.view import Block, Coding, View, checked_weight, make_view


def view_of(table: Table, coding: Coding) -> View:
    """Of one table or of several."""
    if not table.blocks:
        return make_view(table, coding)
    given = _checked_weights(table, coding.weights)
    blocks = []
    for name, rows, part in each_block(table):
        own = {key: weight for key, weight in given.items() if key in part.data}
        with naming(name):
            view = make_view(part, replace(coding, weights=own or None))
        space = _reduced(view.features)
        points = np.full((len(table.data), len(space.axes)), np.nan)
        points[rows] = space.transform(view.features)
        blocks.append(Block(name, table.blocks[name], rows, view, space, points))
    with reproducibly():
        trust = _trust(blocks)
        blocks = [
            replace(one, weight=given.get(one.name, found) * (one.size > 0))
            for one, found in zip(blocks, trust, strict=True)
        ]
        return _joined(table, blocks, given)


def _checked_weights(table: Table, weights: object) -> dict[Hashable, float]:
    """Those of tables, and of single columns."""
    weights = {} if weights is None else weights
    if not hasattr(weights, "items"):
        raise InputError("with several tables, give the weights as a dict")
    for name, weight in weights.items():
        if name not in table.blocks and name not in table.data:
            raise InputError(
                f"a weight is given for {name!r}; the tables are {listing(table.blocks)}, and a "
                f"column is named as in {table.data.columns[0]!r}"
            )
        checked_weight(name, weight)
    return dict(weights.items())


def _reduced(features: Floats) -> FeatureSpace:
    # The seed is fixed, since a view does not depend on the run.
    return FeatureSpace(features, np.random.default_rng(0), MOST_NARROW_COLUMNS)


def _trust(blocks: list[Block]) -> Floats:
    """From 0, for a table that nothing tells from noise, to 1.

    Among few rows no table shows much. So one falls only as far as the best rises.
    """
    evidence = np.zeros(len(blocks))
    for at, block in enumerate(blocks):
        others = (_evidence(block.points, one.points) for one in blocks if one is not block)
        evidence[at] = max(others, default=1)
        if evidence[at] < 1:
            evidence[at] = max(evidence[at], _own_evidence(block))
    return 1 - float(evidence.max()) * (1 - evidence)


def _own_evidence(block: Block) -> float:
    """That it holds groups. Numbers may be correlated without any; answers need only be related."""
    view, rows = block.view, spread_of_rows(np.arange(len(block.rows)), TEST.tested_rows)
    assert view.profile is not None
    if view.profile.has_few_values.all():
        columns = view.coder.sources
        halves = [view.features[rows][:, columns % 2 == side] for side in (0, 1)]
        return _evidence(*(_reduced(one).transform(one) for one in halves)) if columns.any() else 0
    points = block.points[block.rows[rows]]
    depths = None if view.depths is None else view.depths[rows] - view.depths.mean()
    is_grid, rng = profile_numbers(points).has_few_values, np.random.default_rng(0)
    tested = spreads_against_nulls(points, is_grid, depths, rng).values()
    to_limit = max((np.log(spread) / np.log(limit) for spread, limit in tested), default=0)
    return float(np.clip(4 * to_limit - 3, 0, 1))  # noise seldom gets three quarters of the way


def _evidence(points: Floats, guide: Floats) -> float:
    """From 0 to 1, that neighbours in the `guide` are alike in the `points`. It is Moran's test."""
    rows = np.flatnonzero(~np.isnan(points[:, 0] + guide[:, 0]))
    rows = spread_of_rows(rows, TEST.tested_rows)
    if len(rows) < 2:
        return 0
    bounded = directions(points[rows] - points[rows].mean(axis=0))  # so that no far row decides
    bounded -= bounded.mean(axis=0)
    products, nearest = bounded @ bounded.T, nearest_others(guide[rows])
    by_chance = products[~np.eye(len(rows), dtype=bool)]
    excess = np.take_along_axis(products, nearest, axis=1).mean() - by_chance.mean()
    deviations = excess / (by_chance.std() * np.sqrt(2 / nearest.size) or np.inf)
    return float(np.clip(deviations / SETTINGS.deviations - 1, 0, 1))


def _joined(table: Table, blocks: list[Block], given: dict[Hashable, float]) -> View:
    if not (used := [one for one in blocks if one.weight]):
        raise InputError("every table is constant, or has the weight 0")
    features = np.hstack([one.points * one.factor for one in used])
    is_absent = np.column_stack([np.isnan(one.points[:, 0]) for one in used])
    _check_overlap(used, is_absent)
    fill_gaps(features, is_absent)
    coder, inputs = _joined_coder(used)

    # The coder gives all the tables' numbers first, and then their words.
    order = np.argsort(np.argsort(coder.sources, kind="stable"))
    own_orders = [np.argsort(one.view.coder.sources, kind="stable") for one in used]
    axes = block_diag(*(one.axes[:, own] for one, own in zip(used, own_orders, strict=True)))
    means = [one.view.features.mean(axis=0) * one.factor for one in used]
    centre = np.concatenate([mean[own] for mean, own in zip(means, own_orders, strict=True)])
    reduction: tuple[Floats, Floats] | None = centre[order], axes[:, order]
    if not any(one.space.is_wide for one in used):
        features, reduction = features @ axes[:, order] + centre[order], None

    fences, depths = np.full((2, table.data.shape[1]), np.nan), None
    for one in reversed(blocks):
        if one.view.fences is not None:
            fences[:, one.columns] = one.view.fences
        if one.view.depths is not None and one.weight:
            depths = np.full(len(features), one.view.depths.mean())
            depths[one.rows] = one.view.depths
    empty_rows = np.all(is_absent, axis=1)
    notes = [note for one in blocks for note in _notes(one, one.name in given, empty_rows)]
    if n_empty := int(empty_rows.sum()):
        notes.append(f"No table that counts has {counted(n_empty, 'row')}, which got confidence 0.")
    return View(
        features,
        coder,
        inputs,
        empty_rows,
        tuple(notes),
        fences=None if np.isnan(fences).all() else fences,
        depths=depths,
        blocks=tuple(blocks),
        reduction=reduction,
    )


def _check_overlap(blocks: list[Block], is_absent: Mask) -> None:
    """Filled in from a very few rows, each table's own would make clusters of their own."""
    is_shared = (~is_absent).sum(axis=1) > 1
    for one in blocks if len(blocks) > 1 else ():
        if (n_shared := int(is_shared[one.rows].sum())) < min(
            2 * SETTINGS.donors, len(one.rows) / 2
        ):
            raise InputError(
                f"{one.name}: only {n_shared} of its {len(one.rows):,} rows are in another table, "
                "too few to relate them. Check the ids, or cluster the tables apart"
            )


def _joined_coder(blocks: list[Block]) -> tuple[Coder, Ints]:
    """And the columns that it reads."""
    steps, n_inputs = [], 0
    indicators: dict[int, Indicators] = {}
    for one in blocks:
        coder, start = one.view.coder, n_inputs - len(indicators)
        span = start, start + len(coder.weights) - len(coder.indicators)
        steps += [replace(step, span=span) for step in coder.scaler.steps]
        indicators |= {n_inputs + place: each for place, each in coder.indicators.items()}
        n_inputs += len(coder.weights)
    weights = np.concatenate([one.view.coder.weights * one.factor for one in blocks])
    inputs = np.concatenate([one.columns.start + one.view.inputs for one in blocks])
    return Coder(Scaler(steps, ""), weights, indicators), inputs


def _notes(block: Block, is_given: bool, empty_rows: Mask) -> list[str]:
    notes = [*block.view.notes] if block.weight else []
    if not block.size:
        notes.append("Left out, as it is constant.")
    elif block.weight < 1 and not is_given:
        verb = f"Weighed by {block.weight:.2f}" if block.weight else "Left out"
        notes.append(
            f"{verb}, as it shows no clear groups, and little relation to the other tables. Give "
            "it the weight 1 to count it in full."
        )
    if block.weight and (n_absent := int(np.count_nonzero(~empty_rows)) - len(block.rows)):
        notes.append(f"Lacks {counted(n_absent, 'row')}, which went by the other tables.")
    return notes_on(block.name, notes)
