"""Each image format decodes to the expected pixels, or raises a one-line ``InputError``."""

import io
import logging
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import scipy.sparse
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.PngImagePlugin import putchunk
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

from scenestats.datasets.registry import list_bundled_paths
from scenestats.errors import InputError
from scenestats.io.decoding import read_stored_image, read_stored_images
from scenestats.io.discovery import find_images
from scenestats.io.encoding import write_image
from scenestats.io.images import iter_images, read_image, read_images, read_single_image
from scenestats.io.masks import read_mask
from scenestats.io.pixels import ImageMetadata, as_decoded_image, as_stored_image
from scenestats.io.video import read_video

pillow_heif.register_heif_opener()

RGB = np.asarray(Image.open(list_bundled_paths()[0]))[60:108, 180:244]
GRAY = np.asarray(Image.fromarray(RGB).convert("L"))
EXPECTED = GRAY / 255
# The low byte matters, so that a reader that keeps 8 bits fails.
GRAY16 = GRAY.astype(np.uint16) * 256 + np.random.default_rng(0).integers(
    256, size=GRAY.shape, dtype="u2"
)
RGB16 = np.dstack([GRAY16] * 3)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
RGB12 = np.rint(RGB * (4095 / 255)).astype(np.uint16)
TO_LAB = ImageCms.buildTransform(*map(ImageCms.createProfile, ("sRGB", "LAB")), "RGB", "LAB")


def format_plain_netpbm(magic, pixels, maxval):
    values = " ".join(map(str, np.rint(pixels).astype(int).ravel()))
    return f"{magic}\n# a comment\n64 48\n{maxval}\n{values}\n".encode()


def read_array_image(array, **options):
    (image,) = read_images([array], **options)
    return image


def create_pillow_writer(pixels, mode=None, **options):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path, **options)


def create_tiff_writer(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def create_bytes_writer(data):
    return lambda path: path.write_bytes(data)


def write_shuffled_palette(path):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[GRAY])
    image.putpalette(np.repeat(order, 3).tobytes())
    image.save(path)


def get_error_message(function, *args, **options):
    with pytest.raises(InputError) as error_info:
        function(*args, **options)
    assert "\n" not in str(error_info.value)
    return str(error_info.value)


WRITERS_8_BIT = {
    "grey.png": (create_pillow_writer(GRAY), 0),
    "palette.png": (write_shuffled_palette, 0),
    "palette.tif": (write_shuffled_palette, 0),
    "palette.bmp": (write_shuffled_palette, 0),
    "palette.gif": (write_shuffled_palette, 0),
    "alpha.png": (create_pillow_writer(np.dstack([GRAY, GRAY[::-1]])), 0),
    "rgb.png": (create_pillow_writer(RGB), 0.51),
    "rgba.png": (create_pillow_writer(np.dstack([RGB, GRAY[::-1]])), 0.51),
    "rgb.bmp": (create_pillow_writer(RGB), 0.51),
    "grey.pgm": (create_pillow_writer(GRAY), 0),
    "rgb.ppm": (create_pillow_writer(RGB), 0.51),
    "grey.jp2": (create_pillow_writer(GRAY), 0),
    "lossless.webp": (create_pillow_writer(RGB, lossless=True), 0.51),
    "phone.HEIC": (create_pillow_writer(RGB, quality=95), 4),
    "web.avif": (create_pillow_writer(RGB, quality=100), 4),
    "rgb.jpg": (create_pillow_writer(RGB, quality=98), 5),
    "cmyk.jpg": (create_pillow_writer(RGB, "CMYK", quality=98), 5),
    "cmyk.tif": (create_pillow_writer(RGB, "CMYK"), 0.51),
    "gain-map.jpg": (
        create_pillow_writer(
            RGB, format="MPO", quality=98, save_all=True, append_images=[Image.new("RGB", (8, 8))]
        ),
        5,
    ),
    "really-png.jpg": (create_pillow_writer(GRAY, format="PNG"), 0),
    "really-heic.jpg": (create_pillow_writer(RGB, format="HEIF", quality=95), 4),
    "lzw.tif": (create_tiff_writer(GRAY, compression="lzw"), 0),
    "jpeg.tif": (create_tiff_writer(RGB, compression="jpeg", compressionargs={"level": 98}), 5),
    "planes.tif": (
        create_tiff_writer(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"),
        0.51,
    ),
    "inverted.tif": (create_tiff_writer(255 - GRAY, photometric="miniswhite"), 0),
    "float.tif": (create_tiff_writer(EXPECTED.astype(np.float32)), 0),
    "double.tif": (create_tiff_writer(EXPECTED, byteorder=">"), 0),
    "twelve.tif": (
        create_tiff_writer(np.rint(EXPECTED * 4095).astype(np.uint16), bitspersample=12),
        0.04,
    ),
    "twelve.pgm": (
        create_bytes_writer(b"P5 64 48 4095\n" + np.rint(EXPECTED * 4095).astype(">u2").tobytes()),
        0.04,
    ),
    "plain.pgm": (create_bytes_writer(format_plain_netpbm("P2", GRAY, 255)), 0),
    "plain.ppm": (create_bytes_writer(format_plain_netpbm("P3", RGB, 255)), 0.51),
    "plain-1000.ppm": (create_bytes_writer(format_plain_netpbm("P3", RGB / 0.255, 1000)), 0.65),
    "rgb.jp2": (create_pillow_writer(RGB), 0.51),
    "rgba.jp2": (create_pillow_writer(np.dstack([RGB, GRAY[::-1]])), 0.51),
    "twelve.jp2": (create_bytes_writer(imagecodecs.jpeg2k_encode(RGB12, bitspersample=12)), 0.55),
    "ten.avif": (
        create_bytes_writer(imagecodecs.avif_encode(RGB12 >> 2, 100, bitspersample=10)),
        0.8,
    ),
    "twelve.avif": (
        create_bytes_writer(imagecodecs.avif_encode(RGB12, 100, bitspersample=12)),
        0.55,
    ),
    "lab.tif": (lambda path: ImageCms.applyTransform(Image.fromarray(RGB), TO_LAB).save(path), 3),
    "ycbcr.tif": (create_pillow_writer(RGB, "YCbCr"), 2),
    "int64.npy": (lambda path: np.save(path, GRAY.astype(np.int64)), 0),
    "rgb.npy": (lambda path: np.save(path, RGB), 0.51),
    "rgb.mat": (lambda path: savemat(path, {"photo": RGB, "gamma": 2.2}), 0.51),
}
WRITERS_16_BIT = {
    "grey.png": create_pillow_writer(GRAY16),
    "alpha.png": create_bytes_writer(imagecodecs.png_encode(np.dstack([GRAY16, GRAY16[::-1]]))),
    "rgb.png": create_bytes_writer(imagecodecs.png_encode(RGB16)),
    "rgba.png": create_bytes_writer(imagecodecs.png_encode(np.dstack([RGB16, GRAY16[::-1]]))),
    "little.tif": create_tiff_writer(GRAY16, byteorder="<"),
    "big.tif": create_tiff_writer(GRAY16, byteorder=">"),
    "rgb.tif": create_tiff_writer(RGB16, byteorder=">", bigtiff=True),
    "grey.pgm": create_bytes_writer(b"P5 64 48 65535\n" + GRAY16.astype(">u2").tobytes()),
    "plain.pgm": create_bytes_writer(format_plain_netpbm("P2", GRAY16, 65535)),
    "plain.ppm": create_bytes_writer(format_plain_netpbm("P3", RGB16, 65535)),
    "gray.jp2": create_bytes_writer(imagecodecs.jpeg2k_encode(GRAY16, reversible=True)),
    "rgb.jp2": create_bytes_writer(imagecodecs.jpeg2k_encode(RGB16, reversible=True)),
    "rgb.j2k": create_bytes_writer(imagecodecs.jpeg2k_encode(RGB16, codecformat="j2k")),
    "rgb.ppm": create_bytes_writer(b"P6\n64 48\n65535\n" + RGB16.astype(">u2").tobytes()),
}


@pytest.mark.parametrize("name", WRITERS_8_BIT)
def test_every_format_decodes_to_the_same_luma(tmp_path, name):
    write, tolerance = WRITERS_8_BIT[name]
    write(tmp_path / name)
    image = read_image(tmp_path / name)
    assert image.dtype == np.float32
    np.testing.assert_allclose(image, EXPECTED, rtol=0, atol=tolerance / 255 + 1e-6)


@pytest.mark.parametrize("name", WRITERS_16_BIT)
def test_16_bit_depth_is_preserved(tmp_path, name):
    WRITERS_16_BIT[name](tmp_path / name)
    np.testing.assert_allclose(read_image(tmp_path / name), GRAY16 / 65535, rtol=0, atol=1e-6)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "name",
    ["a.jpg", "a.png", "a.tif", "a.webp", "a.heic", "a.avif", "cmyk.tif", "ycbcr.tif", "deep.png"],
)
def test_exif_orientation_is_applied(tmp_path, name, orientation):
    stored = Image.fromarray(GRAY16 if name == "deep.png" else GRAY)
    stored.getexif()[0x0112] = orientation
    upright = read_array_image(ImageOps.exif_transpose(stored))
    copy = stored.convert({"cmyk.tif": "CMYK", "ycbcr.tif": "YCbCr"}.get(name))
    options = {"compression": "tiff_lzw"} if name.endswith("tif") else {"quality": 98}
    copy.save(tmp_path / name, exif=stored.getexif().tobytes(), **options)
    np.testing.assert_allclose(read_image(tmp_path / name), upright, atol=0.03)


@pytest.mark.parametrize("name", ["imk00001.iml", "imk00001.IMC"])
def test_van_hateren_with_logarithm(tmp_path, name):
    levels = np.random.default_rng(0).integers(2, 6000, (1024, 1536))
    levels[0, 0] = 0
    levels.astype(">u2").tofile(tmp_path / name)
    expected = np.log(np.maximum(levels, 2) / 65535)
    np.testing.assert_allclose(read_image(tmp_path / name, log=True), expected, atol=1e-5)


def test_logarithm_rejects_negative_values_and_accepts_zeros():
    assert "-0.5" in get_error_message(read_array_image, np.full((4, 4), -0.5), log=True)
    assert np.isfinite(read_array_image(np.zeros((4, 4)), log=True)).all()


@pytest.mark.parametrize("count", [3, 10])
def test_stacks_yield_every_image(tmp_path, count):
    stack = np.random.default_rng(0).random((count, 48, 64), dtype=np.float32)
    savemat(tmp_path / "IMAGES.mat", {"IMAGES": np.moveaxis(stack, 0, 2).astype(float)})
    savemat(tmp_path / "from-python.mat", {"x": stack})
    np.save(tmp_path / "stack.npy", stack)
    np.save(tmp_path / "colour.npy", np.stack([stack] * 3, axis=3))
    tifffile.imwrite(tmp_path / "imagej.tif", stack, imagej=True)
    tifffile.imwrite(tmp_path / "imagej-huge.tif", stack, imagej=True, truncate=True)
    first, *others = map(Image.fromarray, stack)
    first.save(tmp_path / "pages.tif", save_all=True, append_images=others)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_images(path), stack, err_msg=path.name)
        assert "several images" in get_error_message(read_image, path)


def test_arrays_lists_and_paths_give_equal_images(tmp_path):
    create_pillow_writer(RGB)(tmp_path / "a.png")
    path = tmp_path / "a.png"
    sources = [
        RGB,
        [RGB],
        RGB[None],
        iter([path]),
        np.array([str(path)]),
        RGB.tolist(),
        Image.open(path),
    ]
    for source in sources:
        np.testing.assert_array_equal(read_images(source), [read_image(path)])


def test_directory_listing_skips_hidden_and_unsupported_files(tmp_path, caplog):
    names = ["2.png", "10.png", "a {b} [c].JPG", "B.png", "été.png", "day 2/1.png", "day 10/1.png"]
    for name in [*reversed(names), ".thumbnails/1.png", "__MACOSX/1.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        create_pillow_writer(GRAY)(tmp_path / name)
    for name in [".DS_Store", "._a.jpg", "Thumbs.db", "notes.txt"]:
        (tmp_path / name).write_text("x")
    (tmp_path / "day 2" / "loop").symlink_to(tmp_path)
    with caplog.at_level(logging.WARNING):
        assert find_images(tmp_path) == [tmp_path / name for name in names]
    (line,) = caplog.messages
    assert "skipped 6 of 13" in line and "notes.txt" in line
    assert len(read_images(tmp_path)) == len(names)


def test_downscale_prevents_aliasing():
    x = np.arange(400)
    fine, coarse = (np.tile(np.cos(frequency * x), (203, 1)) for frequency in (1.5, 0.1))
    assert np.abs(read_array_image(fine, downscale=4)[:, 4:-4]).max() < 0.01
    downscaled = read_array_image(coarse, downscale=4)
    assert downscaled.shape == (50, 100)
    np.testing.assert_allclose(downscaled[0, 4:-4], np.cos(0.1 * (x[::4] + 1.5))[4:-4], atol=0.01)


@given(st.floats(1, 8), st.integers(0, 255))
def test_downscale_keeps_constant_image_constant(downscale, level):
    assert np.ptp(read_array_image(np.full((37, 50), level, np.uint8), downscale=downscale)) == 0


@pytest.mark.parametrize("name", [*WRITERS_8_BIT, *(f"deep {name}" for name in WRITERS_16_BIT)])
def test_truncated_file_error_names_the_file(tmp_path, name, capfd):
    write = (
        WRITERS_8_BIT[name][0]
        if name in WRITERS_8_BIT
        else WRITERS_16_BIT[name.removeprefix("deep ")]
    )
    path = tmp_path / name
    write(path)
    data = path.read_bytes()
    for size in (0, 20, len(data) // 2):
        path.write_bytes(data[:size])
        assert name in get_error_message(read_images, tmp_path)
    assert capfd.readouterr().err == ""


def test_stack_truncated_between_pages_is_rejected(tmp_path):
    path = tmp_path / "stack.tif"
    tifffile.imwrite(path, np.stack([GRAY] * 6), imagej=True)
    path.write_bytes(path.read_bytes()[: 3 * GRAY.size])
    assert "truncated" in get_error_message(read_images, path)


def test_error_messages_include_the_invalid_value(tmp_path):
    assert "holds nothing" in get_error_message(read_images, tmp_path)
    assert "does not exist" in get_error_message(read_images, tmp_path / "typo")
    assert "no images" in get_error_message(read_images, [])
    assert "complex" in get_error_message(read_array_image, np.ones((4, 4), complex))
    assert "(9,)" in get_error_message(read_images, np.ones(9))
    assert "0.5" in get_error_message(read_array_image, GRAY, downscale=0.5)
    tifffile.imwrite(tmp_path / "nan.tif", np.where(GRAY > 200, np.nan, EXPECTED))
    assert "nan.tif has" in get_error_message(read_image, tmp_path / "nan.tif")
    create_pillow_writer(GRAY)(tmp_path / "small.png")
    assert "small.png is 64×48" in get_error_message(
        list, iter_images(tmp_path / "small.png", min_size=50)
    )
    savemat(tmp_path / "two.mat", {"left": EXPECTED, "right": EXPECTED})
    assert "'right'" in get_error_message(read_images, tmp_path / "two.mat")
    (tmp_path / "short.iml").write_bytes(bytes(1000))
    assert "1,000 bytes" in get_error_message(read_image, tmp_path / "short.iml")
    np.save(tmp_path / "pickle.npy", np.array([{}]), allow_pickle=True)
    assert "pickle.npy" in get_error_message(read_images, tmp_path / "pickle.npy")


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_oversized_image_is_rejected_before_decoding(tmp_path, side):
    buffer = io.BytesIO()
    Image.fromarray(GRAY).save(buffer, "PNG")
    data = buffer.getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    create_bytes_writer(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])(
        tmp_path / "a.png"
    )
    assert "exceeds the limit" in get_error_message(read_image, tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_writing_keeps_depth_alpha_and_profile(tmp_path, suffix, channels, dtype):
    pixels = np.random.default_rng(0).integers(
        np.iinfo(dtype).max, size=(5, 7, channels), dtype=dtype
    )
    image = as_decoded_image(pixels, "a", ImageMetadata(icc_profile=PROFILE, dpi=(300, 300)))
    write_image(tmp_path / f"a{suffix}", image.with_color(image.to_color()))
    copy = read_stored_image(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(copy.pixels, pixels, strict=True)
    assert copy.metadata.icc_profile == PROFILE
    assert copy.metadata.dpi == pytest.approx((300, 300), abs=0.1)


def test_missing_resolution_is_none(tmp_path):
    Image.new("L", (5, 5)).save(tmp_path / "a.tif")
    assert read_stored_image(tmp_path / "a.tif").metadata.dpi is None


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic"])
def test_written_exif_has_no_orientation(tmp_path, suffix):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker"})
    create_pillow_writer(RGB, exif=exif, icc_profile=PROFILE)(tmp_path / "phone.jpg")
    image = read_stored_image(tmp_path / "phone.jpg")
    write_image(tmp_path / f"copy{suffix}", image)
    with Image.open(tmp_path / f"copy{suffix}") as copy:
        assert copy.getexif()[0x010F] == "Maker" and copy.info["icc_profile"] == PROFILE
        difference = read_array_image(ImageOps.exif_transpose(copy)) - image.to_gray()
    assert difference.std() < 2 / 255


def test_invalid_exif_is_dropped(tmp_path):
    write_image(
        tmp_path / "a.png", as_decoded_image(GRAY, "a", ImageMetadata(exif=b"Exif\0\0nonsense"))
    )
    np.testing.assert_allclose(read_image(tmp_path / "a.png"), EXPECTED, atol=1e-6)


def test_mask_formats(tmp_path):
    expected = GRAY > 200
    tifffile.imwrite(tmp_path / "bits.tif", expected)
    create_pillow_writer(expected, compression="group4")(tmp_path / "fax.tif")
    np.save(tmp_path / "bool.npy", expected)
    strokes = expected[..., None] * np.uint8([[255, 255, 255], [0, 0, 255]] * 32)
    create_pillow_writer(strokes)(tmp_path / "white-and-blue.png")
    create_pillow_writer(np.uint8(np.dstack([GRAY * 0 + 255, expected * 255])))(
        tmp_path / "layer.png"
    )
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_mask(path, expected.shape), expected, err_msg=path.name)
    create_pillow_writer(np.uint8(np.dstack([GRAY * 0, expected * 255])))(tmp_path / "black.png")
    assert "is empty" in get_error_message(read_mask, tmp_path / "black.png", expected.shape)


def test_tilde_expands_only_to_a_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    create_pillow_writer(GRAY)(tmp_path / "~1.png")
    assert len(read_images(["~", "."])) == 2


def test_destructive_output_format_is_rejected(tmp_path):
    assert "transparency" in get_error_message(
        write_image, tmp_path / "a.jpg", as_stored_image(np.dstack([RGB, GRAY]), has_alpha=True)
    )
    assert ".tif" in get_error_message(
        write_image, tmp_path / "a.png", as_stored_image(EXPECTED * 1000)
    )
    assert ".png" in get_error_message(write_image, tmp_path / "a.doc", as_stored_image(GRAY))
    assert not list(tmp_path.iterdir())


def test_all_black_mask_is_rejected(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "mask.png")
    assert "mask.png is empty" in get_error_message(read_mask, tmp_path / "mask.png", (4, 4))


def test_10_bit_heic_keeps_its_depth(tmp_path):
    file = pillow_heif.from_bytes("I;16", (64, 48), GRAY16.tobytes())
    file.save(tmp_path / "a.heic", quality=-1)
    np.testing.assert_allclose(read_image(tmp_path / "a.heic"), GRAY16 / 65535, atol=1.01 / 1023)


def write_animated_png(path, frames):
    """Assemble full frames from the IDAT chunks of still PNG files."""
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            still = bytes(imagecodecs.png_encode(np.ascontiguousarray(frame)))
            data, offset = b"", 33
            while offset < len(still):
                size, chunk_type = struct.unpack_from(">I4s", still, offset)
                data += still[offset + 8 : offset + 8 + size] * (chunk_type == b"IDAT")
                offset += size + 12
            if index == 0:
                file.write(still[:33])
                putchunk(file, b"acTL", struct.pack(">II", len(frames), 0))
            control = struct.pack(">5I2H2B", max(0, 2 * index - 1), 64, 48, 0, 0, 1, 10, 0, 0)
            putchunk(file, b"fcTL", control)
            putchunk(
                file, *((b"fdAT", (2 * index).to_bytes(4), data) if index else (b"IDAT", data))
            )
        putchunk(file, b"IEND")


@pytest.mark.parametrize("n_channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_animated_png_keeps_every_frame_and_its_depth(tmp_path, dtype, n_channels):
    frames = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(3, 48, 64, n_channels))
    path = tmp_path / "a.png"
    write_animated_png(path, frames.astype(dtype))
    np.testing.assert_array_equal([image.pixels for image in read_stored_images(path)], frames)
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"fcTL") - 4])
    assert "a.png" in get_error_message(read_images, path)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
def test_partial_frames_of_an_animated_png_are_composited(tmp_path, mode):
    frames = np.stack([GRAY] * 3)
    frames[1, 5:9, 7:20], frames[2, 30:, :4] = 0, 255
    first, *others = (Image.fromarray(frame).convert(mode) for frame in frames)
    first.save(tmp_path / "a.png", save_all=True, append_images=others)
    np.testing.assert_allclose(read_images(tmp_path / "a.png"), frames / 255, atol=1e-6)


def test_netpbm_file_may_hold_several_images(tmp_path):
    frames = np.stack([GRAY, GRAY[::-1]])
    (tmp_path / "a.pgm").write_bytes(b"".join(b"P5 64 48 255\n" + f.tobytes() for f in frames))
    np.testing.assert_allclose(read_images(tmp_path / "a.pgm"), frames / 255, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"log": True}, {"downscale": 2.5, "log": True}])
@pytest.mark.parametrize("color", [False, True])
def test_masked_image_is_independent_of_transparent_pixels(tmp_path, options, color):
    is_opaque = np.arange(64) < 40
    images = []
    for hidden in (1, 255):
        pixels = np.where(is_opaque[:, None], RGB, hidden).astype(np.uint8)
        pixels[0, 0] = 0  # Its logarithm depends on the smallest positive value.
        alpha = np.broadcast_to(255 * is_opaque, GRAY.shape).astype(np.uint8)
        create_pillow_writer(np.dstack([pixels, alpha]))(tmp_path / "a.png")
        images += iter_images(tmp_path / "a.png", mask_transparent=True, color=color, **options)
    np.testing.assert_array_equal(*images)
    edge, margin = (16, 3) if "downscale" in options else (40, 0)
    assert np.isnan(images[0][:, edge:]).all() and np.isfinite(images[0][:, : edge - margin]).all()


def test_color_gives_each_channel_as_a_gray_image_would(tmp_path):
    expected = np.dstack([read_array_image(RGB[..., i], downscale=2) for i in range(3)])
    np.testing.assert_array_equal(read_array_image(RGB, downscale=2, color=True), expected)
    create_pillow_writer(GRAY)(tmp_path / "a.png")
    assert "a.png is greyscale" in get_error_message(read_image, tmp_path / "a.png", color=True)


@pytest.mark.parametrize(
    "source",
    [
        None,
        3.5,
        b"a.png",
        {"a": GRAY},
        [[1, 2], [3]],
        [None],
        np.array(None),
        np.array([["a", "b"]] * 2),
        np.ones((0, 5)),
        np.ones((2, 5, 6, 7, 3)),
        np.ones((4, 4), "datetime64[s]"),
        np.full((4, 4), 1e300),
        np.ma.masked_equal(np.eye(4), 0),
    ],
    ids=lambda source: type(source).__name__,
)
def test_invalid_array_raises_input_error(source):
    assert get_error_message(read_images, source)
    assert get_error_message(read_image, source)
    assert get_error_message(read_video, source)


def test_sparse_matrix_is_read_as_dense():
    np.testing.assert_allclose(read_array_image(scipy.sparse.csr_array(EXPECTED)), EXPECTED, 1e-6)


def test_options_are_validated_by_type():
    expected = read_array_image(GRAY, log=True, downscale=2)
    actual = read_array_image(GRAY, log=np.True_, downscale=np.array(2))
    np.testing.assert_array_equal(actual, expected)
    assert "log='false'" in get_error_message(read_array_image, GRAY, log="false")


def test_single_image_functions_reject_a_stack():
    stack = np.stack([GRAY] * 5)
    assert "several images" in get_error_message(read_single_image, stack)
    assert "(5, 48, 64)" in get_error_message(as_stored_image, stack)
    np.testing.assert_allclose(read_single_image(stack[:1]), EXPECTED, atol=1e-6)


def test_wide_integer_stack_has_one_scale(tmp_path):
    stack = np.stack([GRAY, GRAY16]).astype(np.int32)
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack")
    for source in (stack, tmp_path / "a.tif"):
        np.testing.assert_allclose(read_images(source), stack / 65535, atol=1e-7)


@pytest.mark.parametrize("scale", [np.uint8(255), np.uint16(65535), 1.0, 255.0])
def test_only_a_noise_free_last_channel_is_alpha(scale):
    rng = np.random.default_rng(0)
    radius = np.hypot(*(np.indices(GRAY.shape) - 24))
    noise = rng.normal(size=GRAY.shape)
    alpha_planes = [radius < 15, np.clip((20 - radius) / 8, 0, 1), radius / 50, 0 * radius + 0.5]
    measurements = [
        np.clip(EXPECTED + 0.05 * noise, 0, 1),
        np.clip(0.5 + 0.1 * gaussian_filter(noise, 1), 0, 1),
        rng.poisson(0.05, GRAY.shape) / 40,
        np.clip(0.1 * noise + (radius < 15), 0, 1),
    ]
    for planes, expected in ((alpha_planes, True), (measurements, False)):
        for plane in planes:
            for n_channels in (2, 4):
                pixels = (np.dstack([plane] * n_channels) * scale).astype(type(scale))
                assert as_stored_image(pixels).has_alpha == expected
