"""Copy a TIFF file with new pixels, one plane at a time.

Pages keep their order and their tags, which hold ImageJ's and OME's axes and calibration.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenestats.errors import InputError
from scenestats.io.codecs import tiff
from scenestats.io.codecs.tiff_samples import get_sample_layout
from scenestats.io.pixels import ImageTransform

if TYPE_CHECKING:
    from tifffile import TiffPage, TiffWriter

Tag = tuple[int, int, int, bytes]  # code, data type, count, value

_DESCRIPTION_TAG = 270
_IFD_DATA_TYPES = (13, 18)
_RATIONAL_DTYPES = {5: "u4", 10: "i4"}
_EXCLUDED_TAGS = {
    *(254, 255, 266, 282, 283, 288, 289, 292, 293, 296, 305, 320, 34675),  # set by the writer
    *(332, 333, 334, 336, 347, *range(512, 533)),  # describe CMYK, JPEG or YCbCr storage
    *(33628, 33629, 33630, 33631, 34412, 37724),  # hold file offsets (STK, LSM) or layers
}
_LOSSLESS_COMPRESSIONS = (1, 5, 8, 32773, 32946, 34925, 50000)
_OME_FILE_REFERENCE = re.compile(rb"<(?:\w+:)?UUID\b[^>]*>([^<]*)</(?:\w+:)?UUID>")


@dataclass
class _PageRun:
    """Consecutive pages that can share the ``tags`` of the first, and so be stored contiguously."""

    first: "TiffPage"
    tags: list[Tag]
    page_count: int = 1
    repeated_tags: set[Tag] = field(default_factory=set)


def rewrite(input_path: Path, output_path: Path, transform: ImageTransform, *, name: str) -> None:
    """Write the full-resolution pages of ``input_path``, transformed, to ``output_path``.

    ``name`` is the file name that the output will have.
    """
    from tifffile import TiffFile, TiffWriter

    with TiffFile(input_path) as source:
        runs = _find_page_runs(tiff.iter_pages(source))
        for run in runs:
            run.tags = [_detach_ome_description(tag, input_path, name) for tag in run.tags]
        byte_count = sum(run.page_count * run.first.nbytes for run in runs)
        is_bigtiff = source.is_bigtiff or tiff.needs_bigtiff(byte_count)
        planes = tiff.iter_planes(source, str(input_path))
        transformed = ([transform(image) for image in images] for images in planes)
        with TiffWriter(output_path, bigtiff=is_bigtiff, byteorder=source.byteorder) as writer:
            for run in runs:
                _write_run(writer, run, map(get_sample_layout(run.first).join, transformed))


def _find_page_runs(pages: Iterator["TiffPage"]) -> list[_PageRun]:
    runs: list[_PageRun] = []
    for page in pages:
        tags = _read_tags(page)
        if runs and _is_same_format(page, runs[-1].first) and set(tags) <= set(runs[-1].tags):
            runs[-1].page_count += 1
            runs[-1].repeated_tags.update(tags)
        else:
            runs.append(_PageRun(page, tags))
    return runs


def _is_same_format(page: "TiffPage", other: "TiffPage") -> bool:
    def get_format(page: "TiffPage") -> tuple[object, ...]:
        layout = get_sample_layout(page)
        return page.hash, layout.orientation, layout.extra_samples

    return get_format(page) == get_format(other) and (
        "XResolution" not in page.tags or page.resolution == other.resolution
    )


def _read_tags(page: "TiffPage") -> list[Tag]:
    """Return the tags that stay valid when the pixels are replaced."""
    from tifffile import TIFF

    excluded = _EXCLUDED_TAGS | TIFF.TAG_FILTERED
    if get_sample_layout(page).n_samples != page.samplesperpixel:
        excluded |= {_DESCRIPTION_TAG}  # It may state the previous shape.
    return [
        tag.astuple()[:4]  # type: ignore[misc]
        for tag in page.tags
        if tag.code not in excluded and tag.dtype not in _IFD_DATA_TYPES and tag.count
    ]


def _detach_ome_description(tag: Tag, input_path: Path, output_name: str) -> Tag:
    """Remove the references by which OME-XML would direct a reader to the input's pixels."""
    code, data_type, _, value = tag
    if code != _DESCRIPTION_TAG or not (uuids := set(_OME_FILE_REFERENCE.findall(value))):
        return tag
    if len(uuids) == 1:
        value = re.sub(rb'\sUUID="[^"]*"', b"", _OME_FILE_REFERENCE.sub(b"", value))
    elif output_name != input_path.name:
        raise InputError(
            f"{input_path} is one of {len(uuids)} files of an OME data set, which refer to each "
            "other by name; give their directory as the input, and a directory as the output"
        )
    return code, data_type, len(value), value


def _unpack_tag(tag: Tag, page: "TiffPage") -> tuple[int, int, int, bytes | list[int]]:
    """Convert the value of a rational tag to integers: tifffile miscounts packed rationals."""
    code, data_type, count, value = tag
    if data_type not in _RATIONAL_DTYPES:
        return tag
    dtype = page.parent.byteorder + _RATIONAL_DTYPES[data_type]
    return code, data_type, count, np.frombuffer(value, dtype).tolist()


def _write_run(writer: "TiffWriter", run: _PageRun, planes: Iterator[np.ndarray]) -> None:
    """Write the planes of ``run``, taking them from ``planes`` as (rows, columns, samples)."""
    page, layout = run.first, get_sample_layout(run.first)
    is_planar = page.planarconfig == 2
    dtype = np.dtype(np.uint8 if layout.is_converted and layout.bit_depth == 8 else page.dtype)
    shape: tuple[int, ...] = (page.imagelength, page.imagewidth)
    if layout.n_samples > 1:
        shape = (layout.n_samples, *shape) if is_planar else (*shape, layout.n_samples)
    arrays = (
        np.ascontiguousarray(np.moveaxis(plane, 2, 0) if is_planar else plane, dtype).reshape(shape)
        for plane in planes
    )
    # A stack that has only its first page keeps that form, unless dropped tags describe it.
    plane_count = run.page_count * tiff.count_planes(page)
    page_count = plane_count if page.parent.is_stk else run.page_count
    is_packed = dtype.kind == "u" and 1 < layout.bit_depth < 8 * dtype.itemsize
    keeps_compression = page.compression in _LOSSLESS_COMPRESSIONS and not is_packed
    has_resolution = "XResolution" in page.tags and "YResolution" in page.tags
    writer.write(
        islice(arrays, page_count),
        shape=(page_count, *shape),
        dtype=dtype,
        photometric="rgb" if layout.is_converted else page.photometric,
        planarconfig=page.planarconfig if layout.n_samples > 1 else None,
        extrasamples=layout.extra_samples,
        bitspersample=layout.bit_depth if is_packed else None,
        compression=page.compression if keeps_compression else None,
        predictor=keeps_compression and page.compression > 1 and page.predictor > 1,
        colormap=None if layout.is_converted else page.colormap,
        iccprofile=layout.metadata.icc_profile,
        resolution=(page.tags[282].value, page.tags[283].value) if has_resolution else None,
        resolutionunit=page.resolutionunit if has_resolution else None,
        software=page.software.encode() or False,
        metadata=None,
        extratags=[(*_unpack_tag(tag, page), tag not in run.repeated_tags) for tag in run.tags],
    )
    for array in islice(arrays, plane_count - page_count):
        writer.filehandle.write_array(array, dtype.newbyteorder(page.parent.byteorder))
