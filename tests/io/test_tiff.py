"""TIFF tags determine what the samples mean."""

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from scenestats.errors import InputError
from scenestats.io.decoding import read_stored_image
from scenestats.io.images import iter_images, read_image, read_images

RNG = np.random.default_rng(0)
GRAY, OTHER = RNG.integers(256, size=(2, 24, 32), dtype=np.uint8)
RAMP = np.arange(256, dtype=np.uint16) * 256
GREEN_TABLE = np.stack([0 * RAMP, RAMP, 0 * RAMP])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
@pytest.mark.parametrize(("photometric", "n_channels"), [("minisblack", 1), ("rgb", 3)])
@pytest.mark.parametrize(
    "extra_samples",
    [
        ["assocalpha"],
        ["unassalpha"],
        ["unspecified"],
        ["unspecified"] * 2,
        ["unspecified", "unassalpha"],
    ],
)
def test_extra_samples(path, extra_samples, photometric, n_channels, planarconfig):
    gray, alpha = GRAY / 255, 0.5 + OTHER / 510
    planes = [gray * alpha if extra_samples == ["assocalpha"] else gray] * n_channels
    planes += [1 - gray if kind == "unspecified" else alpha for kind in extra_samples]
    samples = np.stack(planes, axis=0 if planarconfig == "separate" else 2)
    tifffile.imwrite(
        path,
        np.rint(65535 * samples).astype(np.uint16),
        photometric=photometric,
        planarconfig=planarconfig,
        extrasamples=extra_samples,
    )
    np.testing.assert_allclose(read_image(path), gray, atol=5e-5)
    actual_alpha = read_stored_image(path).alpha
    if extra_samples[-1] == "unspecified":
        assert actual_alpha is None
    else:
        np.testing.assert_allclose(actual_alpha, alpha, atol=1e-5)


def test_white_is_zero_does_not_invert_alpha(path):
    samples = np.dstack([255 - GRAY, OTHER])
    tifffile.imwrite(path, samples, photometric="miniswhite", extrasamples=["unassalpha"])
    np.testing.assert_array_equal(read_stored_image(path).pixels, np.dstack([GRAY, OTHER]))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (np.uint8, {"imagej": True, "colormap": GREEN_TABLE}),
        (np.uint16, {"imagej": True, "colormap": GREEN_TABLE}),
        (np.uint8, {"ome": True, "colormap": GREEN_TABLE}),
        (np.uint16, {"colormap": np.repeat(GREEN_TABLE, 256, axis=1)}),
        (np.uint8, {"photometric": "miniswhite", "description": "ImageJ=1.54\n", "metadata": None}),
    ],
)
def test_display_lookup_table_is_not_applied(path, dtype, options):
    tifffile.imwrite(path, GRAY.astype(dtype), **options)
    np.testing.assert_allclose(read_image(path), GRAY / np.iinfo(dtype).max, rtol=1e-6)


@pytest.mark.parametrize("imagej", [False, True])
def test_indexed_color_is_applied(path, imagej):
    palette = RNG.integers(256, size=(3, 256), dtype=np.uint16)
    tifffile.imwrite(path, GRAY, colormap=palette * 257, imagej=imagej)
    np.testing.assert_array_equal(read_stored_image(path).pixels, palette.T[GRAY])


@pytest.mark.parametrize("thumbnail_index", [0, 1, 2])
def test_thumbnail_on_any_page_is_skipped(path, thumbnail_index):
    pages = [(GRAY, 0), (OTHER, 0)]
    pages.insert(thumbnail_index, (GRAY[::4, ::4], 1))
    with tifffile.TiffWriter(path) as writer:
        for pixels, subfiletype in pages:
            writer.write(pixels, subfiletype=subfiletype)
    np.testing.assert_allclose(read_images(path), [GRAY / 255, OTHER / 255], atol=1e-6)


def test_full_image_in_a_sub_ifd_of_the_thumbnail(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(GRAY[::4, ::4], subfiletype=1, subifds=1, metadata=None)
        writer.write(GRAY, metadata=None)
    np.testing.assert_allclose(read_image(path), GRAY / 255, atol=1e-6)


def test_transparency_mask_page_is_alpha(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(GRAY, metadata=None)
        writer.write(OTHER > 99, subfiletype=4, photometric="mask", metadata=None)
    (image,) = iter_images(path, mask_transparent=True)
    np.testing.assert_allclose(image, np.where(OTHER > 99, GRAY / 255, np.nan), atol=1e-6)


def test_16_bit_cmyk_keeps_its_depth(path):
    inks = RNG.integers(65536, size=(5, 7, 4), dtype=np.uint16)
    tifffile.imwrite(path, inks, photometric="separated")
    expected = (1 - inks[..., :3] / 65535) * (1 - inks[..., 3:] / 65535)
    np.testing.assert_allclose(read_image(path, color=True), expected, atol=2e-5)


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
@pytest.mark.parametrize("tags", [{}, {262: 0}, {266: 2}])
def test_fax_compression_agrees_with_ffmpeg(path, compression, tags):
    # Runs of every length up to the width reach every make-up code.
    lengths = np.exp(RNG.uniform(0, 8.5, (200, 40))).astype(int).cumsum(axis=1)
    expected = (np.arange(5000) >= lengths[..., None]).sum(axis=1) % 2 == 1
    expected[::2] ^= True
    Image.fromarray(expected).save(path, compression=compression, tiffinfo=tags)
    with av.open(path) as container:
        reference = next(container.decode(video=0)).to_ndarray(format="gray") > 0
    np.testing.assert_array_equal(read_image(path), reference)
    np.testing.assert_array_equal(read_image(path), expected)


def test_group_4_with_zero_length_runs(path):
    """Some scanners emit horizontal mode with two empty runs, unlike libtiff's encoder."""
    two_white_two_black, empty_runs = "001" + "0111" + "11", "001" + "00110101" + "0000110111"
    rows = [empty_runs + 2 * two_white_two_black, "0001" + 2 * two_white_two_black]  # 0001: pass
    bits = "".join(rows) + "000000000001" * 2
    strip = np.packbits([int(bit) for bit in bits]).tobytes()
    tifffile.imwrite(path, iter([strip]), shape=(2, 8), dtype=bool, compression=8, metadata=None)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[0].tags["Compression"].overwrite(4)
    expected = [[1, 1, 0, 0, 1, 1, 0, 0]] * 2  # as FFmpeg decodes it
    np.testing.assert_array_equal(read_image(path), expected)


def test_truncated_single_page_imagej_stack_is_rejected(path):
    tifffile.imwrite(path, np.stack([GRAY] * 6), imagej=True, truncate=True)
    path.write_bytes(path.read_bytes()[: -2 * GRAY.size])
    with pytest.raises(InputError, match=r"a\.tif.*truncated"):
        read_images(path)


def test_raw_sensor_data_is_rejected(path):
    tifffile.imwrite(path, GRAY, photometric="cfa")
    with pytest.raises(InputError, match="CFA"):
        read_image(path)


def test_complex_samples_are_rejected(path):
    tifffile.imwrite(path, GRAY * 1j)
    with pytest.raises(InputError, match="complex128"):
        read_image(path)
