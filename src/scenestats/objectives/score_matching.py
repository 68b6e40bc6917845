"""The score-matching objective and its analytic gradient, for V(I) = Σ α_k φ(w_k · x).

    J = mean over pixels j of ½ ψ_j² − ∂ψ_j/∂I_j,    ψ_j = ∂V/∂I_j

Both objectives return J with its gradients in the filters w and the weights α; the gradients are
undefined under ``gradient=False``. The arrays are all NumPy's or all CuPy's.
"""

import operator
from collections.abc import Iterator
from functools import lru_cache, reduce
from types import ModuleType
from typing import NamedTuple

import numpy as np

from scenestats.numerics.backend import dot_rows, infer_array_module
from scenestats.numerics.convolution import unfold_rows
from scenestats.numerics.parallel import ParallelMap, split_range
from scenestats.potentials.base import Derivatives, Potential

LossAndGradients = tuple[float, np.ndarray, np.ndarray]


class BlockSizes(NamedTuple):
    """The partition of a batch: blocks fit in the CPU cache, or fill a GPU."""

    patches: int  # in one matrix product
    filters: int  # in one matrix product of the patch objective
    bands: int  # tasks in one batch of tiles


BLOCK_SIZES = {"numpy": BlockSizes(500, 144, 4), "cupy": BlockSizes(1_000_000, 20_000, 1)}


def compute_patch_objective(
    filters: np.ndarray,
    weights: np.ndarray,
    potential: Potential,
    patches: np.ndarray,
    *,
    gradient: bool = True,
    parallel_map: ParallelMap = map,
) -> LossAndGradients:
    """ICA: ``filters`` ``(K, d)`` apply once to ``patches`` ``(n, d)``; all pixels are scored."""
    xp = infer_array_module(patches)
    sizes = BLOCK_SIZES[xp.__name__]
    groups, squared_norms = split_range(len(filters), sizes.filters), dot_rows(filters, filters)
    weighted = weights[:, None] * filters

    def compute_sums(block: slice) -> tuple[np.ndarray, ...]:
        x, score, stack = patches[block], xp.zeros_like(patches[block]), []
        transposed = xp.ascontiguousarray(x.T)  # BLAS is a quarter slower on a transposed view
        for group in groups:
            stack.append(potential.differentiate(filters[group] @ transposed))
            score += stack[-1].first.T @ weighted[group]
        curvature = xp.concatenate([derivatives.sum_second() for derivatives in stack])
        direct, indirect = xp.zeros((2, *filters.shape), x.dtype)
        transposed = xp.ascontiguousarray(score.T)
        for group in reversed(groups) if gradient else ():
            derivatives = stack.pop()
            xp.matmul(derivatives.first, score, out=direct[group])
            cotangent = derivatives.compute_vjp(
                filters[group] @ transposed, 2 * squared_norms[group, None]
            )
            xp.matmul(cotangent, x, out=indirect[group])
        return xp.vdot(score, score), direct, indirect, curvature

    sums = zip(*parallel_map(compute_sums, split_range(len(patches), sizes.patches)), strict=True)
    squared_score, direct, indirect, curvature = (reduce(operator.iadd, terms) for terms in sums)
    loss = squared_score / 2 - dot_rows(weights * squared_norms, curvature)
    gradients = _combine_terms(filters, weights, direct, indirect, curvature[:, None], patches.size)
    return float(loss) / patches.size, *gradients


def compute_field_objective(
    filters: np.ndarray,
    weights: np.ndarray,
    potential: Potential,
    tiles: np.ndarray,
    *,
    gradient: bool = True,
    parallel_map: ParallelMap = map,
) -> LossAndGradients:
    """MRF: ``filters`` ``(K, [channels,] s, s)`` slide over ``tiles``, which have the same axes.

    Only the central pixels, which every entry of a filter covers, are scored. The forward and
    backward passes are fused over a few rows of positions at a time, and skip the filter rows
    that fall outside the centre.
    """
    xp, filter_shape, size = infer_array_module(tiles), filters.shape, filters.shape[-1]
    tiles = tiles.reshape(len(tiles), -1, *tiles.shape[-2:])
    sizes, (n, channel_count, height, width) = BLOCK_SIZES[xp.__name__], tiles.shape
    rows, columns = height - size + 1, width - size + 1  # positions of a filter
    centre, row_entries = (rows - size + 1, columns - size + 1), channel_count * size
    bank = filters.reshape(-1, channel_count, size, size).swapaxes(1, 2)  # as unfold_rows orders it
    filters = bank.reshape(len(bank), -1)
    patches = unfold_rows(tiles, size, size)
    weighted = xp.ascontiguousarray((weights[:, None] * filters).T)
    row_mask = _create_centre_mask(size, rows, 1, xp, tiles.dtype)
    column_mask = _create_centre_mask(size, columns, n, xp, tiles.dtype)
    transposed_mask = xp.ascontiguousarray(column_mask.T)
    squares = xp.tensordot(row_mask, 2 * (bank**2).sum(axis=2), (0, 1))
    bands = split_range(rows, -(-rows // sizes.bands))
    responses = xp.empty((rows, len(filters), columns * n), tiles.dtype)
    derivatives_by_row: dict[int, Derivatives] = {}

    def iter_blocks(band: slice) -> Iterator[tuple[slice, slice]]:
        """Yield blocks of rows, each with the filter entries that lie on central pixels."""
        for block in split_range(band.stop - band.start, max(1, sizes.patches // (columns * n))):
            start, stop = band.start + block.start, band.start + block.stop
            first, last = max(0, size - stop), min(size, rows - start)
            yield slice(start, stop), slice(first * row_entries, last * row_entries)

    def run_forward(band: slice) -> np.ndarray:
        unfolded = xp.zeros((height * row_entries, columns * n), tiles.dtype)
        for block, entries in iter_blocks(band):
            xp.matmul(filters, patches[block], out=responses[block])
            derivatives = derivatives_by_row[block.start] = potential.differentiate(
                responses[block]
            )
            for row, product in enumerate(weighted[entries] @ derivatives.first, block.start):
                unfolded[row * row_entries :][entries] += product
        # Central column c meets filter column b at position c + size - 1 - b.
        down, across = unfolded.strides
        return xp.lib.stride_tricks.as_strided(
            unfolded[(size - 1) * row_entries :, (size - 1) * n :],
            (centre[0] * channel_count, size, centre[1] * n),
            (size * down, down - n * across, across),
        ).sum(axis=1)

    central = reduce(operator.iadd, parallel_map(run_forward, bands))
    score = xp.zeros((height, channel_count, width, n), tiles.dtype)
    score[size - 1 : rows, :, size - 1 : columns] = central.reshape(centre[0], -1, centre[1], n)
    score_patches = unfold_rows(score.transpose(3, 1, 0, 2), size, size)

    def run_backward(band: slice) -> np.ndarray:
        direct, indirect, curvature = sums = xp.zeros((3, *filters.shape), tiles.dtype)
        row_curvatures = []
        for block, entries in iter_blocks(band):
            derivatives, scores = derivatives_by_row.pop(block.start), score_patches[block, entries]
            row_curvatures.append(derivatives.second @ transposed_mask)
            if gradient:
                direct[:, entries] += (derivatives.first @ scores.swapaxes(1, 2)).sum(axis=0)
                cotangent = derivatives.compute_vjp(
                    filters[:, entries] @ scores, squares[block] @ column_mask
                )
                indirect += (cotangent @ patches[block].swapaxes(1, 2)).sum(axis=0)
        masked = xp.tensordot(row_mask[:, band], xp.concatenate(row_curvatures), 1)
        curvature.reshape(bank.shape)[:] = masked.swapaxes(0, 1)[:, :, None]
        return sums

    direct, indirect, curvature = reduce(operator.iadd, parallel_map(run_backward, bands))
    loss = xp.vdot(central, central) / 2 - dot_rows(weights, dot_rows(filters**2, curvature))
    filter_gradient, weight_gradient = _combine_terms(
        filters, weights, direct, indirect, curvature, central.size
    )
    filter_gradient = filter_gradient.reshape(bank.shape).swapaxes(1, 2).reshape(filter_shape)
    return float(loss) / central.size, filter_gradient, weight_gradient


@lru_cache(16)
def _create_centre_mask(
    size: int, position_count: int, n: int, xp: ModuleType, dtype: np.dtype
) -> np.ndarray:
    """Return whether filter row a at position p is on a central pixel; p repeats ``n`` times."""
    pixel = np.add.outer(np.arange(size), np.arange(position_count).repeat(n))
    return xp.asarray((pixel >= size - 1) & (pixel < position_count), dtype)


def _combine_terms(
    filters: np.ndarray,
    weights: np.ndarray,
    direct: np.ndarray,
    indirect: np.ndarray,
    curvature: np.ndarray,
    pixel_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return both gradients from Σ φ′ψ, the gradient through the responses, and Σ φ″."""
    curvature_term = filters * curvature
    direct -= curvature_term
    weight_gradient = dot_rows(filters, direct) / pixel_count
    direct -= curvature_term
    direct += indirect
    direct *= weights[:, None] / pixel_count
    return direct, weight_gradient
