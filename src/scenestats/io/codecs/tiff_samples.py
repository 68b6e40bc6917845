"""What the samples of a TIFF page mean: conversion to upright grey or RGB images, and back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scenestats.io.pixels import ImageMetadata, StoredImage, get_dtype_max, quantize
from scenestats.io.samples import (
    apply_orientation,
    convert_cmyk_to_rgb,
    rescale_bit_depth,
    unpremultiply_alpha,
)

if TYPE_CHECKING:
    from tifffile import TiffPage

# Values of the PhotometricInterpretation and ExtraSamples tags.
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE, MASK, CMYK, YCBCR, CIELAB = 0, 1, 2, 3, 4, 5, 6, 8
ASSOCIATED_ALPHA, UNASSOCIATED_ALPHA = 1, 2
_SAMPLE_COUNTS = {WHITE_IS_ZERO: 1, BLACK_IS_ZERO: 1, MASK: 1, PALETTE: 1, CMYK: 4}
_MAX_LOOKUP_TABLE_STEP = 0.08  # of the full range, summed over red, green and blue


@dataclass(frozen=True)
class SampleLayout:
    """The meaning of a page's samples, once ``convert_color_space`` has made them grey or RGB.

    ``is_converted`` is true if that conversion changes them, and so cannot be undone.
    """

    n_color_channels: int
    extra_samples: tuple[int, ...]
    bit_depth: int
    orientation: int
    is_inverted: bool
    is_converted: bool
    metadata: ImageMetadata

    @property
    def n_samples(self) -> int:
        """The number of samples in a pixel."""
        return self.n_color_channels + len(self.extra_samples)

    def split(self, samples: np.ndarray, name: str) -> list[StoredImage]:
        """Return the image with its alpha, then one grey image for each other extra sample."""
        samples = apply_orientation(rescale_bit_depth(samples, self.bit_depth), self.orientation)
        main_indices, other_indices = self._get_channel_indices()
        pixels = samples[..., main_indices] if other_indices else samples
        if self._get_alpha_type() == ASSOCIATED_ALPHA:
            pixels = unpremultiply_alpha(pixels)
        main = StoredImage(
            self._invert_samples(pixels), name, bool(self._get_alpha_type()), self.metadata
        )
        others = (
            StoredImage(samples[..., [i]], f"sample {i + 1} of {name}") for i in other_indices
        )
        return [main, *others]

    def join(self, images: list[StoredImage]) -> np.ndarray:
        """Return the (rows, columns, samples) array that ``split`` would turn into ``images``."""
        pixels = self._invert_samples(images[0].pixels)
        if self._get_alpha_type() == ASSOCIATED_ALPHA:
            pixels = unpremultiply_alpha(pixels, inverse=True)
        main_indices, other_indices = self._get_channel_indices()
        samples = np.dstack([pixels, *(image.pixels for image in images[1:])])
        samples = samples[..., np.argsort([*main_indices, *other_indices])]
        samples = rescale_bit_depth(samples, self.bit_depth, inverse=True)
        return apply_orientation(samples, self.orientation, inverse=True)

    def _get_alpha_type(self) -> int:
        alpha_types = (ASSOCIATED_ALPHA, UNASSOCIATED_ALPHA)
        return next((kind for kind in self.extra_samples if kind in alpha_types), 0)

    def _get_channel_indices(self) -> tuple[list[int], list[int]]:
        main = list(range(self.n_color_channels))
        if alpha_type := self._get_alpha_type():
            main.append(self.n_color_channels + self.extra_samples.index(alpha_type))
        return main, [index for index in range(self.n_samples) if index not in main]

    def _invert_samples(self, pixels: np.ndarray) -> np.ndarray:
        if not self.is_inverted:
            return pixels
        gray = pixels[..., :1]
        return np.dstack([1 - gray if gray.dtype.kind == "f" else ~gray, pixels[..., 1:]])


def get_sample_layout(page: "TiffPage") -> SampleLayout:
    """Interpret the tags of ``page``."""
    photometric = page.photometric
    if photometric not in (*_SAMPLE_COUNTS, RGB, YCBCR, CIELAB):
        name = getattr(photometric, "name", photometric)
        raise ValueError(f"photometric interpretation {name} is not supported; convert it to RGB")
    n_samples = _SAMPLE_COUNTS.get(photometric, 3)
    n_extra = page.samplesperpixel - n_samples
    if n_extra < 0:
        raise ValueError(f"it has {page.samplesperpixel} of the {n_samples} samples that it states")
    is_indexed = _is_indexed_color(page)
    has_resolution = "XResolution" in page.tags and page.resolutionunit > 1
    # ImageJ saves an inverting lookup table, and tifffile a boolean array, as WhiteIsZero.
    is_display_only = page.parent.is_imagej or (page.parent.is_shaped and page.bitspersample == 1)
    extra_samples = (*map(int, page.extrasamples), *[0] * n_extra)[:n_extra]
    if find_mask_page(page) is not None:
        extra_samples += (UNASSOCIATED_ALPHA,)
    is_eight_bit = is_indexed or not isinstance(page.bitspersample, int)  # such as RGB 5-6-5
    return SampleLayout(
        n_color_channels=3 if is_indexed or n_samples > 1 else 1,
        extra_samples=extra_samples,
        bit_depth=8 if is_eight_bit else page.bitspersample,
        orientation=int(page.tags.valueof("Orientation", 1)),
        is_inverted=photometric == WHITE_IS_ZERO and not is_display_only,
        is_converted=is_indexed or photometric in (CMYK, YCBCR, CIELAB),
        metadata=ImageMetadata(
            icc_profile=None if photometric in (CMYK, CIELAB) else page.iccprofile,
            dpi=page.get_resolution("inch") if has_resolution else None,
        ),
    )


def find_mask_page(page: "TiffPage") -> "TiffPage | None":
    """Return the next page if it is a transparency mask of the size of ``page``."""
    pages, index = page.parent.pages, page.treeindex[0] + 1
    if index >= len(pages):
        return None
    mask = pages[index].aspage()
    return mask if mask.is_mask and mask.shape == (page.imagelength, page.imagewidth) else None


def convert_color_space(page: "TiffPage", samples: np.ndarray) -> np.ndarray:
    """Convert indexed colour, CMYK and CIELAB samples to RGB; keep extra samples."""
    if _is_indexed_color(page):
        palette = quantize(_get_palette(page), np.dtype(np.uint8))
        return np.dstack([palette[samples[..., 0].astype(np.uint8)], samples[..., 1:]])
    if page.photometric == CMYK:
        return convert_cmyk_to_rgb(samples)
    if page.photometric != CIELAB:
        return samples
    from skimage.color import lab2rgb

    chroma = samples[..., 1:3].view(f"i{samples.itemsize}") / 256 ** (samples.itemsize - 1)
    rgb = lab2rgb(np.dstack([100 / get_dtype_max(samples.dtype) * samples[..., 0], chroma]))
    return np.dstack([quantize(rgb, samples.dtype), samples[..., 3:]])


def _is_indexed_color(page: "TiffPage") -> bool:
    """Distinguish a palette from a display lookup table on intensities.

    A lookup table has over 8 bits, or is a smooth ramp in a file from microscopy software.
    """
    if page.photometric != PALETTE or page.colormap is None or page.bitspersample > 8:
        return False
    if not (page.parent.is_imagej or page.parent.is_ome or page.parent.is_lsm):
        return True
    steps = np.abs(np.diff(_get_palette(page), axis=0)).sum(axis=1)
    return bool(steps.any() and np.median(steps[steps > 0]) > _MAX_LOOKUP_TABLE_STEP)


def _get_palette(page: "TiffPage") -> np.ndarray:
    """Return (n, 3) colours in 0..1. Writers scale 8-bit colours by 1, 256 or 257."""
    colormap = np.asarray(page.colormap).T
    return (colormap >> 8 if colormap.max() > 255 else colormap) / 255
