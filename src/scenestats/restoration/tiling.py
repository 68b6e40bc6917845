"""Applying an ``ImagePrior`` to planes of any size, one tile at a time."""

import math
from itertools import product

import numpy as np

from scenestats.numerics.parallel import ParallelMap, create_thread_pool, split_range
from scenestats.objectives.unrolled_solver import REFERENCE_SIGMA
from scenestats.optimization.training import ProgressCallback
from scenestats.restoration.priors import ImagePrior

ALIGNMENT = 12  # tiles start at its multiples, so that they share a prior's strided lattice
TILE_SIZE = 1020
HALO = 36  # pixels of context around a tile
Tile = tuple[slice, ...]


def denoise_planes(
    planes: np.ndarray,
    is_opponent: bool,
    prior: ImagePrior,
    spectra: np.ndarray,
    progress: ProgressCallback | None,
) -> None:
    """Denoise ``(n, rows, columns)`` in place; ``spectra`` ``(n, 4)`` describes the noise."""
    _restore_planes(planes, is_opponent, prior, spectra, None, progress)


def inpaint_planes(
    planes: np.ndarray,
    is_opponent: bool,
    prior: ImagePrior,
    missing: np.ndarray,
    progress: ProgressCallback | None,
) -> None:
    """Refine the ``missing`` pixels of ``(n, rows, columns)`` in place."""
    _restore_planes(planes, is_opponent, prior, None, missing, progress)


def _restore_planes(
    planes: np.ndarray,
    is_opponent: bool,
    prior: ImagePrior,
    spectra: np.ndarray | None,
    missing: np.ndarray | None,
    progress: ProgressCallback | None,
) -> None:
    tiles = _list_tiles(planes.shape[1:], missing)
    is_joint = is_opponent and prior.is_multichannel
    groups: list[slice | int] = [slice(None)] if is_joint else [*range(len(planes))]
    with create_thread_pool() as pool:
        for index, group in enumerate(groups):
            image, adapted, level = planes[group], prior, REFERENCE_SIGMA
            sigma = None if spectra is None else math.sqrt(spectra[group, :2].sum(axis=-1).max())
            scale = prior.compute_scale(image, sigma)
            scaled = image - image.mean(axis=(-2, -1), keepdims=True)
            scaled /= scale or 1
            is_active = scale > 0 and (sigma is None or sigma > 1e-6 * scale)
            if is_active and sigma and spectra is not None:
                level = sigma / scale
                adapted = prior.adapt(scaled, level, spectra[group] / [sigma**2, sigma**2, 1, 1])
            for count, tile in enumerate(tiles, start=index * len(tiles) + 1):
                if is_active:
                    update = _solve_tile(scaled, tile, adapted, level, missing, pool)
                    _crop_tile(image, tile)[:] += scale * update
                if progress:
                    progress(count, len(groups) * len(tiles))


def _list_tiles(shape: tuple[int, ...], missing: np.ndarray | None) -> list[Tile]:
    """Return near-equal tiles; with a mask, the bounding box of each tile's missing pixels."""
    cells = (split_range(math.ceil(side / ALIGNMENT), TILE_SIZE // ALIGNMENT) for side in shape)
    tiles: list[Tile] = [
        tuple(slice(side.start * ALIGNMENT, side.stop * ALIGNMENT) for side in tile)
        for tile in product(*cells)
    ]
    if missing is None:
        return tiles
    boxes: list[Tile] = []
    for tile in tiles:
        rows, columns = (np.flatnonzero(missing[tile].any(axis)) for axis in (1, 0))
        if len(rows):
            spans = (
                (side.start + i[0], side.start + i[-1])
                for side, i in zip(tile, (rows, columns), strict=True)
            )
            boxes.append(tuple(slice(first - first % ALIGNMENT, last + 1) for first, last in spans))
    return boxes


def _crop_tile(image: np.ndarray, tile: Tile) -> np.ndarray:
    return image[..., tile[0], tile[1]]


def _solve_tile(
    image: np.ndarray,
    tile: Tile,
    prior: ImagePrior,
    sigma: float,
    missing: np.ndarray | None,
    pool: ParallelMap,
) -> np.ndarray:
    """Return the update of one tile. The image's borders are mirrored."""
    context = tuple(slice(max(side.start - HALO, 0), side.stop + HALO) for side in tile)
    padding = [prior.get_padding(length) for length in _crop_tile(image, context).shape[-2:]]
    initial = np.pad(_crop_tile(image, context), [(0, 0)] * (image.ndim - 2) + padding, "symmetric")
    mask = None if missing is None else np.pad(missing[context], padding, "symmetric")
    update = prior.solve(initial, sigma, mask, pool) - initial
    top, left = (min(side.start, HALO) + pad[0] for side, pad in zip(tile, padding, strict=True))
    rows, columns = _crop_tile(image, tile).shape[-2:]
    return update[..., top : top + rows, left : left + columns]
