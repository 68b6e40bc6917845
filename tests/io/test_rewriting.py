"""Rewriting a file changes its pixels and keeps its structure and metadata."""

import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from scenestats.errors import InputError
from scenestats.io.decoding import read_stored_images
from scenestats.io.rewriting import FileRewriter

RNG = np.random.default_rng(0)
STACK = RNG.integers(2, 4096, size=(2, 5, 3, 12, 16), dtype=np.uint16)
GRAY = (STACK[0, 0, 0] >> 4).astype(np.uint8)
GREEN_TABLE = np.outer([0, 1, 0], np.arange(256)).astype(np.uint8)
IMAGEJ = {"axes": "TZCYX", "unit": "um", "spacing": 0.5, "finterval": 2.0, "mode": "composite"}
IMAGEJ |= {"LUTs": [GREEN_TABLE] * 3, "Labels": ["é"] * 30, "Info": "objective: 63x"}
OME = {"axes": "TZCYX", "PhysicalSizeX": 0.11, "Channel": {"Name": ["DAPI", "GFP", "µ"]}}
# TransferFunction, WhitePoint and ModelPixelScale
CALIBRATION_TAGS = [
    (301, "H", 256, tuple(range(256)), True),
    (318, "2I", 2, (31, 100, 33, 100), True),
    (33550, "d", 3, (1, 2, 0), True),
]
GRAY_PLANES = {"photometric": "minisblack"}


def flip_color(image):
    return image.with_color_pixels(image.color_pixels[::-1])


def rewrite(source, name, transform=flip_color):
    FileRewriter(source, source.with_name(name)).write(transform)
    return source.with_name(name)


def describe_tiff(path):
    """Return the series, and the tags of each page other than those that locate its pixels."""
    with tifffile.TiffFile(path) as tiff:
        series = [(s.kind, s.axes, s.shape, s.dtype, s.dataoffset is None) for s in tiff.series]
        pages = [tiff.pages[index].aspage() for index in range(len(tiff.pages))]
        tags = [
            {
                tag.name: tag.astuple()[3].rstrip(b"\0")
                for tag in page.tags
                if tag.code not in (254, 273, 278, 279)
            }
            for page in pages
        ]
        return series, tags, tiff.byteorder, tiff.is_bigtiff


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (STACK, {"imagej": True, "metadata": IMAGEJ, "resolution": (9.1, 9.1), "byteorder": ">"}),
        (STACK, {"imagej": True, "metadata": IMAGEJ, "truncate": True, "byteorder": ">"}),
        (STACK, {"ome": True, "metadata": OME, "bigtiff": True, **GRAY_PLANES}),
        (STACK, {"ome": True, "metadata": OME, "compression": "zlib", **GRAY_PLANES}),
        (STACK[0, :, 0], {"compression": "lzw", "predictor": True}),
        (STACK[0, :, 0].astype(np.int32), {}),
        (STACK[0, :, 0].astype(np.float32), {"resolution": (3, 4), "resolutionunit": "centimeter"}),
        (STACK[0, 0, 0], {"bitspersample": 12}),
        (STACK[0, 0, 0], {"photometric": "miniswhite"}),
        (STACK[0], {"photometric": "rgb", "planarconfig": "separate"}),
        (STACK[0, :, 0], {"planarconfig": "separate", **GRAY_PLANES}),
        (STACK[0, :4, 0], {"photometric": "rgb", "planarconfig": "separate", "extrasamples": [0]}),
        (GRAY, {"imagej": True, "colormap": GREEN_TABLE * np.uint16(256)}),
        (
            GRAY,
            {"extratags": CALIBRATION_TAGS},
        ),
    ],
)
def test_tiff_keeps_its_structure_and_tags(tmp_path, pixels, options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    output = rewrite(tmp_path / "a.tif", "b.tif")
    np.testing.assert_array_equal(tifffile.imread(output), pixels[..., ::-1, :], strict=True)
    assert describe_tiff(output) == describe_tiff(tmp_path / "a.tif")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_orientation_and_premultiplied_alpha_round_trip(tmp_path, orientation):
    samples = np.stack([np.dstack([GRAY // 3, GRAY])] * 2)
    tags = [(274, "H", 1, orientation, False)]
    tifffile.imwrite(tmp_path / "a.tif", samples, extrasamples=[1], extratags=tags, **GRAY_PLANES)
    output = rewrite(tmp_path / "a.tif", "b.tif", lambda image: image)
    np.testing.assert_array_equal(tifffile.imread(output), samples)
    assert describe_tiff(output) == describe_tiff(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("mode", "options"),
    [("P", {}), ("CMYK", {}), ("YCbCr", {"compression": "jpeg"}), ("1", {"compression": "group4"})],
)
def test_converted_tiff_is_written_as_it_is_read(tmp_path, mode, options):
    Image.fromarray(np.dstack([GRAY, ~GRAY, GRAY // 2])).convert(mode).save(
        tmp_path / "a.tif", **options
    )
    (expected,), (actual,) = map(
        read_stored_images, [tmp_path / "a.tif", rewrite(tmp_path / "a.tif", "b.tif")]
    )
    np.testing.assert_array_equal(actual.pixels, expected.pixels[::-1])


def test_ome_series_are_kept_and_pyramid_levels_are_dropped(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        writer.write(STACK, subifds=1, tile=(16, 16), metadata=OME, **GRAY_PLANES)
        writer.write(STACK[..., ::2, ::2], subfiletype=1, **GRAY_PLANES)
        writer.write(GRAY)
    with tifffile.TiffFile(rewrite(tmp_path / "a.ome.tif", "b.ome.tif")) as tiff:
        assert [(s.kind, s.axes, len(s.levels)) for s in tiff.series] == [
            ("ome", "TZCYX", 1),
            ("ome", "YX", 1),
        ]
        np.testing.assert_array_equal(tiff.series[1].asarray(), GRAY[::-1])


def write_ome_with_references(path, file_names):
    references = "".join(
        f'<TiffData FirstZ="{z}" PlaneCount="1">'
        f'<UUID FileName="{name}">urn:uuid:{z}</UUID></TiffData>'
        for z, name in enumerate(file_names)
    )
    xml = (
        '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
        'UUID="urn:uuid:0"><Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" '
        f'Type="uint8" SizeX="16" SizeY="12" SizeZ="{len(file_names)}" SizeC="1" SizeT="1">'
        f"{references}</Pixels></Image></OME>"
    )
    tifffile.imwrite(path, GRAY, description=xml, metadata=None)


def test_ome_output_does_not_refer_to_the_input(tmp_path):
    write_ome_with_references(tmp_path / "a.ome.tif", ["a.ome.tif"])
    with tifffile.TiffFile(rewrite(tmp_path / "a.ome.tif", "b.ome.tif")) as tiff:
        assert "a.ome.tif" not in tiff.ome_metadata and tiff.series[0].kind == "ome"
        np.testing.assert_array_equal(tiff.asarray(), GRAY[::-1])
    write_ome_with_references(tmp_path / "a.ome.tif", ["a.ome.tif", "z.ome.tif"])
    with pytest.raises(InputError, match="one of 2 files"):
        rewrite(tmp_path / "a.ome.tif", "c.ome.tif")


def test_hyperstack_keeps_its_shape_as_npy(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK, imagej=True)
    np.testing.assert_array_equal(
        np.load(rewrite(tmp_path / "a.tif", "b.npy")), STACK[..., ::-1, :]
    )


@pytest.mark.parametrize(
    ("shape", "row_axis"),
    [((12, 16), 0), ((12, 16, 1), 0), ((1, 12, 16), 1), ((5, 12, 16, 3), 1), ((40, 50, 6), 0)],
)
def test_npy_keeps_its_shape_and_dtype(tmp_path, shape, row_axis):
    pixels = RNG.integers(200, size=shape)
    np.save(tmp_path / "a.npy", pixels)
    actual = np.load(rewrite(tmp_path / "a.npy", "b.npy"))
    np.testing.assert_array_equal(actual, np.flip(pixels, row_axis), strict=True)


def test_undeclared_channels_are_not_tagged_as_alpha(tmp_path):
    np.save(tmp_path / "a.npy", np.dstack(STACK[0, :4, 0]))
    with tifffile.TiffFile(rewrite(tmp_path / "a.npy", "b.tif")) as tiff:
        assert tiff.pages[0].extrasamples == (0,)
        np.testing.assert_array_equal(tiff.asarray(), np.dstack(STACK[0, :4, 0, ::-1]))


def test_png_keeps_gamma_and_chromaticities(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    chunks.add(b"cHRM", np.arange(8, dtype=">u4").tobytes())
    Image.fromarray(STACK[0, 0, 0]).save(tmp_path / "a.png", pnginfo=chunks)
    with (
        Image.open(rewrite(tmp_path / "a.png", "b.png")) as actual,
        Image.open(tmp_path / "a.png") as source,
    ):
        assert actual.info == source.info and actual.info["gamma"] == 1


def test_memory_is_independent_of_the_plane_count(tmp_path):
    peaks = []
    for plane_count in (5, 5, 100):  # The first run imports modules.
        tifffile.imwrite(
            tmp_path / "a.tif", np.ones((plane_count, 256, 256), np.uint16), imagej=True
        )
        tracemalloc.start()
        rewrite(tmp_path / "a.tif", "b.tif")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 2 * (256 * 256 * 2)


UNIT = RNG.random((40, 48))


@pytest.mark.parametrize(
    ("pixels", "name", "message"),
    [
        (np.uint16(4095 * UNIT), "b.jpg", "rounded to 17 level"),
        (np.uint16(30000 + 4095 * UNIT), "b.webp", "rounded to 17 level"),
        (np.uint16(np.where(UNIT.max() == UNIT, 65535, 4095 * UNIT)), "b.bmp", "rounded"),
        (1e-5 * UNIT, "b.png", "rounded to 2 level"),
        (255 * UNIT, "b.png", "clipped"),
        (UNIT + np.arange(48) / 48, "b.png", "clipped"),
        (np.int16(1000 * UNIT + np.arange(-12, 36) * 100), "b.png", "clipped"),
        (np.stack([UNIT] * 5), "b.png", "several images"),
        (np.dstack([UNIT] * 2), "b.png", "2 channels"),
        (np.zeros((2, 17000), np.uint8), "b.webp", "16,383"),
    ],
)
def test_destructive_format_is_rejected_before_any_transform(tmp_path, pixels, name, message):
    np.save(tmp_path / "a.npy", pixels)
    with pytest.raises(InputError, match=message):
        FileRewriter(tmp_path / "a.npy", tmp_path / name)


@pytest.mark.parametrize(
    ("pixels", "name", "tolerance"),
    [
        (np.uint16(65535 * UNIT), "b.webp", 0.51 / 255),
        (np.uint16(4095 * UNIT), "b.png", 0),
        (np.uint16(np.dstack([4095 * UNIT] * 3)), "b.ppm", 0),
        (np.uint8(9 * UNIT), "b.bmp", 0),
        (RNG.normal(0, 0.2, UNIT.shape) + (np.arange(48) > 23), "b.png", 1e-5),
    ],
)
def test_adequate_format_is_accepted(tmp_path, pixels, name, tolerance):
    np.save(tmp_path / "a.npy", pixels)
    (expected,), (actual,) = map(
        read_stored_images, [tmp_path / "a.npy", rewrite(tmp_path / "a.npy", name)]
    )
    np.testing.assert_allclose(
        actual.to_gray(), expected.to_gray()[::-1].clip(0, 1), atol=tolerance
    )
