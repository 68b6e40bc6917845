"""Correlation with a bank of filters, its adjoint and its filter gradient, as matrix products.

An image is ``(rows, columns)`` or ``(channels, rows, columns)``. A bank of filters has the same
axes after a leading one, and spans all the channels, which may be colours or frames.
"""

import math
from collections.abc import Callable

import numpy as np

from scenestats.numerics.backend import infer_array_module
from scenestats.numerics.parallel import ParallelMap, split_range

BLOCK_SIZE = 800  # positions in one matrix product: a few arrays of responses fit in the cache
BLOCKS_PER_TASK = 8


class Convolution:
    """The linear map from flattened filters ``(K, entries)`` to their responses on ``image``.

    The boundary is helical: each plane is read in row-major order as one periodic signal. Every
    pixel is then the origin of a patch, a field is stationary with no border, and a block of
    positions is contiguous. Callers pad the image to exclude the wrap-around, or use
    :func:`correlate`, whose boundary mode is "valid".

    ``dilation`` is the spacing of a filter's columns. It makes the map act separately on that many
    images whose columns are interleaved.

    ``image`` may be a batch ``(channels, images, rows, columns)``, in which each image has its own
    helix. A block then holds the same positions of each image in turn. A GPU uses one block.
    """

    def __init__(
        self,
        image: np.ndarray,
        filter_shape: tuple[int, ...],
        dilation: int = 1,
        block_size: int = BLOCK_SIZE,
    ) -> None:
        self.xp = xp = infer_array_module(image)
        self.shape, (self.height, self.width) = image.shape, filter_shape[-2:]
        self.position_count, row_length = math.prod(image.shape[-2:]), image.shape[-1]
        self.dilation = dilation if self.width > 1 else 1
        self.overlap = (self.height - 1) * row_length + (self.width - 1) * dilation
        self.batch_size = image.shape[1] if image.ndim == 4 else 1
        signal = image.reshape(-1, self.batch_size, self.position_count)
        periods = range(self.overlap, 0, -self.position_count)
        signal = xp.concatenate([signal, *(signal[..., :count] for count in periods)], axis=-1)
        self.windows = _create_view(
            signal,
            (len(signal), self.height, self.width, self.batch_size, self.position_count),
            (signal[0].size, row_length, dilation, signal.shape[-1], 1),
        )
        block_size = block_size if xp is np else self.position_count
        self.blocks = split_range(self.position_count, block_size)

    def extract_patches(self, block: slice) -> np.ndarray:
        """Return ``(entries, n)``, with one column for each position in ``block``."""
        patches = self.xp.ascontiguousarray(self.windows[..., block])
        return patches.reshape(math.prod(patches.shape[:3]), -1)

    def apply_adjoint(
        self,
        filters: np.ndarray,
        compute_cotangent: Callable[[slice], np.ndarray],
        parallel_map: ParallelMap = map,
    ) -> np.ndarray:
        """Return the image that sums ``filters``, weighted by a cotangent, over all positions.

        ``compute_cotangent(block)`` returns the weights ``(K, n)``, so that elementwise functions
        of the responses are evaluated while the block is in the cache.
        """
        xp, width, batch_size = self.xp, self.width, self.batch_size
        row_count, padding = len(self.windows) * self.height, width * self.dilation
        span = padding - self.dilation

        def accumulate_rows(task: slice) -> tuple[int, np.ndarray]:
            start, stop = self.blocks[task.start].start, self.blocks[task.stop - 1].stop
            rows = xp.zeros((row_count, batch_size, stop - start + span), filters.dtype)
            for block in self.blocks[task]:
                n = block.stop - block.start
                padded = xp.empty((row_count * width, batch_size, n + padding), filters.dtype)
                padded[..., n:] = 0
                padded[..., :n] = (filters.T @ compute_cotangent(block)).reshape(-1, batch_size, n)
                # A stride that is shorter by the dilation d shifts filter column c by cd.
                pitch = batch_size * (n + padding)
                steps = (width * pitch, pitch - self.dilation, n + padding, 1)
                skewed = _create_view(padded, (row_count, width, batch_size, n + span), steps)
                rows[..., block.start - start : block.stop - start + span] += skewed.sum(axis=1)
            return start, rows.reshape(-1, self.height, *rows.shape[1:])

        count = self.position_count
        total = xp.zeros((len(self.windows), batch_size, count + self.overlap), filters.dtype)
        tasks = split_range(len(self.blocks), BLOCKS_PER_TASK)
        for start, rows in parallel_map(accumulate_rows, tasks):
            for index in range(self.height):
                total[..., start + index * self.shape[-1] :][..., : rows.shape[-1]] += rows[
                    :, index
                ]
        total[..., : self.overlap] += total[..., count:]
        return total[..., :count].reshape(self.shape)


def correlate(image: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Return the valid responses ``(K, rows − height + 1, columns − width + 1)``."""
    height, width = filters.shape[-2:]
    rows, columns = image.shape[-2] - height + 1, image.shape[-1] - width + 1
    planes = image.reshape(-1, *image.shape[-2:])
    reordered = filters.reshape(len(filters), len(planes), height, width).swapaxes(1, 2)
    bank = reordered.reshape(len(filters), -1).astype(image.dtype)
    responses = np.empty((len(filters), rows, columns), image.dtype)
    for band in split_range(rows, 128):
        strip = planes[None, :, band.start : band.stop + height - 1]
        np.matmul(bank, unfold_rows(strip, height, width), out=responses[:, band].swapaxes(0, 1))
    return responses


def unfold_rows(images: np.ndarray, height: int, width: int) -> np.ndarray:
    """Return the valid patches of ``(n, channels, rows, columns)`` as one matrix for each row.

    The shape is ``(rows − height + 1, height · channels · width, positions · n)``. Only columns
    are copied, so the result holds ``width`` copies of the images, not ``height · width``.
    """
    n, channel_count, rows, columns = images.shape
    length, row_entries = (columns - width + 1) * n, channel_count * width

    interleaved = images.transpose(2, 1, 3, 0)
    unfolded = _create_view(interleaved, (rows * channel_count, width, length), (columns * n, n, 1))
    shape = (rows - height + 1, height * row_entries, length)
    return _create_view(unfolded, shape, (row_entries * length, length, 1))


def compose_filters(filters: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Return the filters that are equivalent to applying ``kernel`` and then ``filters``.

    ``kernel`` is ``(k, k)``, or ``(channels, channels, k, k)`` with the output channel first.
    """
    shape = tuple(np.add(filters.shape[-2:], kernel.shape[-2:]) - 1)
    spectra, gains = np.fft.rfft2(filters, shape), np.fft.rfft2(kernel, shape)
    spectra = spectra * gains if kernel.ndim == 2 else (spectra[:, :, None] * gains).sum(axis=1)
    return np.fft.irfft2(spectra, shape).astype(filters.dtype)


def _create_view(array: np.ndarray, shape: tuple[int, ...], steps: tuple[int, ...]) -> np.ndarray:
    """Return a view of ``array``, made contiguous, whose strides are ``steps`` elements."""
    xp, strides = infer_array_module(array), tuple(step * array.itemsize for step in steps)
    return xp.lib.stride_tricks.as_strided(xp.ascontiguousarray(array), shape, strides)
