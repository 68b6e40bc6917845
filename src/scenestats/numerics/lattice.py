"""Convolution on a subset of the positions: a strided lattice, or any list of them.

Both operators have the interface of ``Convolution``, for filters ``(K, channels, size, size)``
and images ``(channels, images, rows, columns)``.
"""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from scenestats.numerics.backend import infer_array_module
from scenestats.numerics.convolution import BLOCK_SIZE, Convolution
from scenestats.numerics.parallel import ParallelMap, split_range

Offset = tuple[int, int]


class StridedConvolution:
    """The patches whose origins are ``offset`` plus multiples of ``stride``.

    That is a dense convolution of the image's polyphase components. ``stride`` must divide the
    sides of the image and of the filters.
    """

    def __init__(self, image: np.ndarray, size: int, stride: int, offset: Offset) -> None:
        self.xp, self.stride, self.offset = infer_array_module(image), stride, offset
        self.shape, self.taps = image.shape, size // stride
        shifted = self.xp.roll(image, (-offset[0], -offset[1]), (2, 3)) if any(offset) else image
        cells = shifted.reshape(*image.shape[:2], -1, stride, image.shape[3] // stride, stride)
        phases = cells.transpose(0, 3, 5, 1, 2, 4)
        self.dense = Convolution(phases.reshape(-1, *phases.shape[3:]), (self.taps,) * 2)

    def extract_patches(self, block: slice) -> np.ndarray:
        """Return ``(entries, n)``, with the entries in the order of :func:`flatten_filters`."""
        return self.dense.extract_patches(block)

    def apply_adjoint(
        self,
        filters: np.ndarray,
        compute_cotangent: Callable[[slice], np.ndarray],
        parallel_map: ParallelMap = map,
    ) -> np.ndarray:
        """See ``Convolution.apply_adjoint``."""
        phases = self.dense.apply_adjoint(filters, compute_cotangent, parallel_map)
        phases = phases.reshape(-1, self.stride, self.stride, *phases.shape[1:])
        image = phases.transpose(0, 3, 4, 1, 5, 2).reshape(self.shape)
        return self.xp.roll(image, self.offset, (2, 3)) if any(self.offset) else image


class SparseConvolution:
    """The patches of a ``StridedConvolution`` on one image at whose origin ``selected`` is true.

    Its time is proportional to their number.
    """

    def __init__(
        self, image: np.ndarray, size: int, stride: int, offset: Offset, selected: np.ndarray
    ) -> None:
        self.shape, row_length = image.shape, image.shape[3]
        rows, columns = np.nonzero(selected[offset[0] :: stride, offset[1] :: stride])
        self.origins = (rows * stride + offset[0]) * row_length + columns * stride + offset[1]
        planes = image.reshape(len(image), -1)
        self.overlap = (size - 1) * (row_length + 1)
        self.signal = np.concatenate([planes, planes[:, : self.overlap]], axis=1)
        channel, row, column = np.indices((len(image), size, size))
        lags = channel * self.signal.shape[1] + row * row_length + column
        self.lags = flatten_filters(lags[None], stride).T

    def extract_patches(self, block: slice) -> np.ndarray:
        """Return ``(entries, n)``, with the entries in the order of :func:`flatten_filters`."""
        return self.signal.take(self.lags + self.origins[block])

    def apply_adjoint(
        self,
        filters: np.ndarray,
        compute_cotangent: Callable[[slice], np.ndarray],
        parallel_map: ParallelMap = map,
    ) -> np.ndarray:
        """See ``Convolution.apply_adjoint``."""
        total, blocks = np.zeros_like(self.signal), split_range(len(self.origins), BLOCK_SIZE)
        patches = parallel_map(lambda block: filters.T @ compute_cotangent(block), blocks)
        for block, values in zip(blocks, patches, strict=True):
            np.add.at(total.ravel(), (self.lags + self.origins[block]).ravel(), values.ravel())
        total[:, : self.overlap] += total[:, -self.overlap :]
        return total[:, : -self.overlap].reshape(self.shape)


def flatten_filters(filters: np.ndarray, stride: int) -> np.ndarray:
    """Convert ``(K, channels, size, size)`` to ``(K, entries)``, ordered by polyphase component."""
    taps = filters.shape[-1] // stride
    cells = filters.reshape(len(filters), -1, taps, stride, taps, stride)
    return cells.transpose(0, 1, 3, 5, 2, 4).reshape(len(filters), -1)


def unflatten_filters(rows: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Invert :func:`flatten_filters`."""
    phases = rows.reshape(len(rows), -1, stride, stride, size // stride, size // stride)
    return phases.transpose(0, 1, 4, 2, 5, 3).reshape(len(rows), -1, size, size)


def find_overlapping_origins(mask: np.ndarray, size: int) -> np.ndarray:
    """Return a mask of the origins whose patch, on the helix, contains a true pixel of ``mask``."""
    selected = mask.ravel()
    for step in (1, mask.shape[-1]):
        width = 1
        while width < size:
            shift = min(width, size - width)
            selected, width = selected | np.roll(selected, -shift * step), width + shift
    return selected.reshape(mask.shape[-2:])


@cache
def list_offsets(stride: int, count: int) -> tuple[Offset, ...]:
    """Return ``count`` lattice offsets, each as far as possible from the most recent ones."""
    offsets: list[Offset] = []

    def compute_proximity(offset: Offset) -> float:
        lags = np.abs(np.reshape(offsets, (-1, 2)) - offset)
        distances = (np.minimum(lags, stride - lags) ** 2).sum(axis=1)
        return round(float((0.7 ** np.arange(len(offsets), 0, -1) / (0.3 + distances)).sum()), 9)

    for _ in range(count):
        offsets.append(min(product(range(stride), range(stride)), key=compute_proximity))
    return tuple(offsets)
