"""``denoise`` and ``inpaint`` on directories, stacks and channels."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import scenestats as ss

CLEAN = data.camera()[100:148, 200:264].astype(float)
SIGMA = 15
SCRATCH = np.zeros(CLEAN.shape, bool)
SCRATCH[20:22, 5:60] = True


def add_noise(clean, seed=0):
    return clean + np.random.default_rng(seed).normal(0, SIGMA, clean.shape)


def create_counts(*stack_shape):
    """Return noisy 12-bit planes, of which ``CLEAN`` is ``(counts - 500) / 4``."""
    clean = np.broadcast_to(CLEAN, (*stack_shape, *CLEAN.shape))
    return np.rint(4 * add_noise(clean) + 500).astype(np.uint16)


def assert_denoised(planes):
    assert np.sqrt(np.mean((planes - CLEAN) ** 2, axis=(-2, -1))).max() < 0.7 * SIGMA


def write_noisy_image(name):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray(add_noise(CLEAN).clip(0, 255).astype(np.uint8)).save(name)


def list_files(directory):
    paths = Path(directory).rglob("*")
    return sorted(path.relative_to(directory).as_posix() for path in paths if path.is_file())


def test_directory_keeps_relative_paths_and_formats(run_command):
    for name in ("a.png", "day 2/a.png", "b.jp2"):
        write_noisy_image(f"noisy/{name}")
    stderr = run_command("denoise noisy -o clean").err
    assert list_files("clean") == ["a.png", "b.tif", "day 2/a.png"] and "3/3" in stderr
    assert_denoised(np.array([Image.open(Path("clean", name)) for name in list_files("clean")]))


def test_failed_files_set_the_exit_code_and_do_not_stop_the_others(run_command):
    for name in ("a.png", "z.png"):
        write_noisy_image(name)
    Path("b.png").write_bytes(Path("a.png").read_bytes()[:500])
    Image.new("L", (3, 3)).save("tiny.png")
    result = run_command("denoise a.png b.png typo.png tiny.png z.png -o clean -q", 2)
    *errors, summary = result.err.splitlines()
    assert [line.split()[1].rstrip(":") for line in errors] == ["b.png", "typo.png", "tiny.png"]
    assert "3 of 5 files failed" in summary and list_files("clean") == ["a.png", "z.png"]


def test_output_directory_inside_the_input_is_not_read_again(run_command):
    write_noisy_image("noisy/a.png")
    for _ in range(2):
        run_command("denoise noisy -o noisy/clean --suffix tif")
    run_command("denoise noisy/a.png -o single/")
    assert list_files("noisy") == ["a.png", "clean/a.tif"] and list_files("single") == ["a.png"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x -o x", "also an input"),
        ("x y -o clean", "would both be written"),
        ("x -o clean.png", "is a file name"),
        ("x -o photo.png/clean", "cannot be created"),
        ("x -o clean --suffix .doc", "--suffix .doc"),
        ("x/a.png -o b.png --suffix .tif", "requires an output directory"),
        ("counts.png -o b.jpg", "would be rounded to"),
        ("stack.tif -o b.png", "several images"),
    ],
)
def test_invalid_output_is_rejected_before_denoising(run_command, monkeypatch, arguments, message):
    for name in ("x/a.png", "y/a.png"):
        write_noisy_image(name)
    Image.fromarray(create_counts()).save("counts.png")
    tifffile.imwrite("stack.tif", create_counts(5))
    monkeypatch.setattr("scenestats.denoise", lambda *_, **__: pytest.fail("denoise was called"))
    before = sorted(Path().rglob("*"))
    (line,) = run_command(f"denoise {arguments}", 2).err.splitlines()
    assert message in line and sorted(Path().rglob("*")) == before


def test_hyperstack_planes_are_denoised(run_command):
    metadata = {"axes": "ZCYX", "unit": "um", "spacing": 0.3}
    tifffile.imwrite("a.tif", create_counts(4, 2), imagej=True, metadata=metadata)
    stderr = run_command("denoise a.tif -o b.tif").err
    assert "8/8" in stderr and "other 2 planes" in stderr
    with tifffile.TiffFile("b.tif") as tiff:
        assert (tiff.series[0].axes, tiff.imagej_metadata["spacing"]) == ("ZCYX", 0.3)
        assert_denoised((tiff.asarray() - 500.0) / 4)


@pytest.mark.parametrize("option", ["", "--sigma 0.23"])
def test_blank_plane_does_not_stop_a_stack(run_command, option):
    tifffile.imwrite("a.tif", np.stack([np.full(CLEAN.shape, 500, np.uint16), create_counts()]))
    run_command(f"denoise a.tif -o b.tif {option}")
    blank, plane = (tifffile.imread("b.tif") - 500.0) / 4
    assert not blank.any()
    assert_denoised(plane)


@pytest.mark.parametrize(("photometric", "n_samples"), [("minisblack", 2), ("rgb", 4)])
@pytest.mark.parametrize("extra_sample", [0, 2])
def test_only_declared_alpha_is_left_unchanged(run_command, photometric, n_samples, extra_sample):
    counts = create_counts(n_samples)
    options = {"photometric": photometric, "extrasamples": [extra_sample]}
    tifffile.imwrite("a.tif", counts, planarconfig="separate", **options)
    run_command("denoise a.tif -o b.tif")
    with tifffile.TiffFile("b.tif") as tiff:
        assert tiff.pages[0].extrasamples == (extra_sample,)
        actual = tiff.asarray()
    assert np.array_equal(actual[-1], counts[-1]) == bool(extra_sample)
    assert_denoised((actual[: -1 if extra_sample else None] - 500.0) / 4)


def test_bare_array_keeps_real_alpha_and_denoises_a_noisy_channel(run_command):
    alpha = np.broadcast_to(np.linspace(0, 1, CLEAN.shape[1]), CLEAN.shape)
    np.save("alpha.npy", np.dstack([add_noise(CLEAN) / 255, alpha]))
    np.save("channels.npy", np.dstack(create_counts(2)))
    run_command("denoise alpha.npy channels.npy -o clean")
    np.testing.assert_array_equal(np.load("clean/alpha.npy")[..., 1], alpha)
    assert_denoised(255 * np.load("clean/alpha.npy")[..., 0])
    assert_denoised((np.moveaxis(np.load("clean/channels.npy"), 2, 0) - 500.0) / 4)


@pytest.mark.parametrize("name", ["a.png", "a.npy"])
def test_inpainted_pixels_become_opaque(run_command, name):
    alpha = np.where(SCRATCH, 0, 255)
    alpha[:5] = 100
    pixels = np.dstack([CLEAN * ~SCRATCH, alpha]).astype(np.uint8)
    np.save("a.npy", pixels)
    Image.fromarray(pixels).save("a.png")
    Image.fromarray(SCRATCH).save("mask.png")
    run_command(f"inpaint {name} --mask mask.png -o b.npy")
    gray, actual_alpha = np.moveaxis(np.load("b.npy"), 2, 0)
    np.testing.assert_array_equal(actual_alpha, np.where(SCRATCH, 255, alpha))
    assert np.abs(gray - CLEAN)[SCRATCH].mean() < 15


def test_one_mask_applies_to_every_plane_in_a_directory(run_command):
    Path("scans").mkdir()
    Image.fromarray(SCRATCH).save("scans/mask.png")
    tifffile.imwrite("scans/a.tif", np.stack([np.where(SCRATCH, np.nan, CLEAN)] * 2))
    run_command("inpaint scans --mask scans/mask.png -o filled")
    assert list_files("filled") == ["a.tif"]
    assert np.abs(tifffile.imread("filled/a.tif") - CLEAN)[:, SCRATCH].mean() < 15


def test_responses_accepts_a_prior(run_command):
    prior = ss.default_prior()
    prior.save("prior.npz")
    run_command("responses prior.npz photo.png -o responses.npy --downscale 2")
    expected = prior.transform(ss.read_image("photo.png", downscale=2))
    np.testing.assert_array_equal(np.load("responses.npy"), expected)
