"""TIFF, including BigTIFF, ImageJ and OME-TIFF, through tifffile; libtiff decodes fax and YCbCr."""

import mmap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenestats.io.codecs.tiff_samples import (
    YCBCR,
    convert_color_space,
    find_mask_page,
    get_sample_layout,
)
from scenestats.io.pixels import (
    StoredImage,
    as_real_array,
    check_image_size,
    find_narrow_dtype,
    is_wide_integer,
)
from scenestats.io.samples import apply_orientation

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

_FAX_COMPRESSIONS = (2, 3, 4)
_JPEG_COMPRESSIONS = (7, 33007, 34892)  # Their decoder returns RGB.


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield each full-resolution plane with its alpha, without its other extra samples."""
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        yield from (images[0] for images in iter_planes(tiff, str(path)))


def decode_all_samples(path: Path) -> Iterator[StoredImage]:
    """Yield each plane with its alpha, followed by its extra samples other than alpha."""
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        yield from chain.from_iterable(iter_planes(tiff, str(path)))


def read_stack_shape(path: Path) -> tuple[int, ...]:
    """Return the lengths of the first series' axes that precede its rows, such as (T, Z, C)."""
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        axes, shape = tiff.series[0].axes, tiff.series[0].shape
    return shape[: max(0, axes.find("Y"))]


def encode(path: Path, image: StoredImage) -> None:
    """Write one uncompressed page, in any dtype."""
    encode_stack(path, [image], ())


def encode_stack(path: Path, images: Iterable[StoredImage], stack_shape: tuple[int, ...]) -> None:
    """Write images of one shape and dtype as pages, holding one at a time in memory."""
    from tifffile import imwrite

    images = iter(images)
    first = next(images)
    n_unspecified = first.n_color_channels - (3 if first.n_color_channels > 2 else 1)
    imwrite(
        path,
        (image.squeezed_pixels for image in chain([first], images)),
        shape=(*stack_shape, *first.squeezed_pixels.shape),
        dtype=first.pixels.dtype,
        bigtiff=needs_bigtiff(int(np.prod(stack_shape)) * first.pixels.nbytes),
        photometric="rgb" if first.n_color_channels > 2 else "minisblack",
        planarconfig="contig" if first.pixels.shape[2] > 1 else None,
        extrasamples=["unspecified"] * n_unspecified + ["unassalpha"] * first.has_alpha,
        iccprofile=first.metadata.icc_profile,
        resolution=first.metadata.dpi,
    )


def needs_bigtiff(byte_count: int) -> bool:
    """Return whether ``byte_count`` of pixels, with room for tags, overflows 32-bit offsets."""
    return byte_count > 0.9 * 2**32


def iter_pages(tiff: "TiffFile") -> Iterator["TiffPage"]:
    """Yield the pages that are neither reduced-resolution copies nor transparency masks."""
    page_count = len(tiff.pages)
    # tifffile stops without an error at a truncated page; a complete chain ends with offset 0.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise ValueError(f"truncated after {page_count} pages")
    is_empty = True
    for index in range(page_count):
        page = tiff.pages[index].aspage()
        # TIFF/EP puts a thumbnail first, and the full image in one of its SubIFDs.
        candidates = (page.pages or ()) if page.is_reduced else [page]
        for candidate in (candidate.aspage() for candidate in candidates):
            if not (candidate.is_reduced or candidate.is_mask):
                is_empty = False
                yield candidate
    if is_empty:  # A file that holds one level of a pyramid keeps that level's flag.
        yield tiff.pages.first


def count_planes(page: "TiffPage") -> int:
    """Return 1, or the length of a stack that has only its first page, as ImageJ's over 4 GB."""
    tiff = page.parent
    if len(tiff.pages) > 1 or not (tiff.is_imagej or tiff.is_shaped or tiff.is_stk):
        return 1
    count = tiff.series[0].size // page.size
    if count < (expected := (tiff.imagej_metadata or {}).get("images", 1)) // page.samplesperpixel:
        raise ValueError(f"truncated before plane {expected}")
    return count


def iter_planes(tiff: "TiffFile", path: str) -> Iterator[list[StoredImage]]:
    """Yield ``SampleLayout.split`` of each plane. Wide integers are narrowed to one dtype."""
    narrow_dtype = None
    for images in _iter_stored_planes(tiff, path):
        if is_wide_integer(images[0].pixels.dtype):
            narrow_dtype = narrow_dtype or _find_narrow_dtype(tiff, path)
            images = [replace(image, pixels=image.pixels.astype(narrow_dtype)) for image in images]
        yield images


def _find_narrow_dtype(tiff: "TiffFile", path: str) -> np.dtype:
    arrays = (image.pixels for image in chain.from_iterable(_iter_stored_planes(tiff, path)))
    wide_arrays = (array for array in arrays if is_wide_integer(array.dtype))
    return find_narrow_dtype(np.array([(array.min(), array.max()) for array in wide_arrays]))


def _iter_stored_planes(tiff: "TiffFile", path: str) -> Iterator[list[StoredImage]]:
    for page in iter_pages(tiff):
        check_image_size(path, page.imagelength, page.imagewidth)
        if np.add(page.dataoffsets, page.databytecounts).max() > tiff.filehandle.size:
            raise ValueError(f"truncated in page {page.treeindex[0] + 1}")
        if page.imagedepth > 1:
            raise ValueError(f"ImageDepth is {page.imagedepth}; save one plane in each page")
        layout, plane_count = get_sample_layout(page), count_planes(page)
        for index in range(plane_count):
            samples = _read_plane(page, index) if index else _decode_page(page)
            samples = convert_color_space(page, as_real_array(samples, path))
            if (mask_page := find_mask_page(page)) is not None:
                opaque = 1 if samples.dtype.kind == "f" else 2**layout.bit_depth - 1
                alpha = np.where(_decode_page(mask_page), opaque, 0).astype(samples.dtype)
                samples = np.dstack([samples, alpha])
            is_stack = plane_count > 1 or len(tiff.pages) > 1
            name = f"page {page.treeindex[0] + index + 1} of {path}" if is_stack else path
            yield layout.split(samples, name)


def _decode_page(page: "TiffPage") -> np.ndarray:
    """Return the samples of ``page`` as (rows, columns, samples), with YCbCr converted to RGB."""
    if page.compression in _FAX_COMPRESSIONS:
        return np.atleast_3d(_decode_with_libtiff(page).astype(bool))
    if page.photometric == YCBCR and page.compression not in _JPEG_COMPRESSIONS:
        rgb = _decode_with_libtiff(page, asrgb=True)[..., :3]
        # libtiff has applied the flips of the orientation, but never its transposition.
        return apply_orientation(rgb, (page.tags.valueof("Orientation", 1) - 1) % 4 + 1)
    return _interleave_samples(page, page.asarray())


def _decode_with_libtiff(page: "TiffPage", *, asrgb: bool = False) -> np.ndarray:
    """tifffile corrupts some Group 4 images, and lacks subsampled YCbCr and old-style JPEG."""
    from imagecodecs import tiff_decode

    with mmap.mmap(page.parent.filehandle.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return tiff_decode(data, index=page.treeindex[0], asrgb=asrgb)


def _interleave_samples(page: "TiffPage", samples: np.ndarray) -> np.ndarray:
    return np.dstack(list(samples.reshape(page.shaped)[:, 0]))


def _read_plane(page: "TiffPage", index: int) -> np.ndarray:
    """Read the plane ``index`` of the uncompressed data that start at ``page``."""
    file = page.parent.filehandle
    file.seek(page.dataoffsets[0] + index * page.nbytes)
    dtype = np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
    return _interleave_samples(page, file.read_array(dtype, page.size))
