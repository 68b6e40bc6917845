"""Colour, space-time and PCA-reduced models."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from sklearn.base import clone

import scenestats as ss
from scenestats.analysis.topography import compute_amari_error
from scenestats.preprocessing.images import ImageDataset, standardise_image
from scenestats.preprocessing.patches import sample_patches
from scenestats.preprocessing.sequences import SequenceDataset
from scenestats.preprocessing.whitening import IDENTITY_KERNEL, apply_whitening, invert_whitening

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
SMALL = {"filter_size": 4, "n_filters": 16, "n_samples": 1000, "max_steps": 20, "random_state": 0}
PHOTOGRAPH = data.astronaut()[100:180, 100:340]
CLIP = ndimage.gaussian_filter(np.random.default_rng(0).laplace(size=(14, 40, 50)), 0.5)
MIXING = np.array([[1.0, 0.5, 0.1], [0.9, -0.4, 0.1], [0.8, 0.0, -0.4]])


def create_colour_noise():
    sources = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(3, 300, 300)), (0, 0.5, 0.5)
    )
    return np.tensordot(MIXING, sources, 1).astype(np.float32)


def test_colour_whitening_decorrelates_channels_and_is_invertible():
    image = create_colour_noise()
    dataset = ImageDataset.prepare([image], side=24)
    patches = sample_patches(dataset.held_out, 20_000, 2, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(patches.reshape(-1, 12).T), np.eye(12), atol=0.12)
    restored = apply_whitening(invert_whitening(image, dataset.kernel), dataset.kernel)
    np.testing.assert_allclose(restored, image[:, 8:-8, 8:-8], atol=1e-3)


@pytest.mark.parametrize(
    "estimator_class", [ss.MRF, ss.FastICA, ss.ScoreMatchingICA, ss.TopographicICA]
)
def test_colour_responses_are_projections_on_receptive_fields(
    estimator_class, tmp_path, compute_loss
):
    estimator_class(color=True, **SMALL).fit(PHOTOGRAPH).save(tmp_path / "model.npz")
    model = ss.load(tmp_path / "model.npz")
    fields, side = model.receptive_fields_, model.receptive_fields_.shape[1]
    assert model.filters_.shape == (16, 4, 4, 3)
    if estimator_class is not ss.MRF:
        np.testing.assert_allclose(model.basis_.mean(axis=(1, 2, 3)), 0, atol=1e-4)
    patch = standardise_image(PHOTOGRAPH / 255)[30 : 30 + side, 50 : 50 + side]
    expected = (fields * patch).sum(axis=(1, 2, 3))
    np.testing.assert_allclose(model.transform(PHOTOGRAPH)[:, 30, 50], expected, atol=2e-3)
    initial = clone(model).set_params(max_steps=1).fit(PHOTOGRAPH)
    assert compute_loss(model, PHOTOGRAPH) < compute_loss(initial, PHOTOGRAPH)


def test_colour_mrf_recovers_planted_channel_directions():
    directions = np.linalg.qr(MIXING)[0].T
    image = np.random.default_rng(0).logistic(0, 0.5, (200, 200, 3)) @ directions
    options = {"n_filters": 3, "filter_size": 2, "max_steps": 500, "random_state": 0}
    model = ss.MRF(color=True, whiten=False, **options).fit([image])
    overlaps = np.abs(model.filters_ @ directions.T).max(axis=(0, 1, 2))
    assert overlaps.min() > 0.97
    sample = model.sample((100, 120))
    assert sample.shape == (100, 120, 3)
    np.testing.assert_allclose(
        np.cov(sample.reshape(-1, 3).T), np.cov(image.reshape(-1, 3).T), atol=0.1
    )


@pytest.mark.parametrize("estimator_class", [ss.FastICA, ss.ScoreMatchingICA])
@pytest.mark.parametrize("option", [{}, {"color": True}, {"n_frames": 3}], ids=str)
def test_planted_basis_is_recovered_from_a_subspace(estimator_class, option):
    rng, model = np.random.default_rng(0), estimator_class(filter_size=3, n_components=6, **option)
    basis = rng.normal(size=(6, *model.filter_shape))
    patches = np.float32(np.tensordot(rng.laplace(size=(4000, 6)), basis, 1))
    dataset = ImageDataset(list(patches[500:]), list(patches[:500]), IDENTITY_KERNEL)
    if model.requires_clips:
        dataset = SequenceDataset(patches[500:], patches[:500])
    model.set_params(n_samples=10_000, max_steps=500, random_state=0).fit(dataset)
    basis = np.moveaxis(basis, 1, -1) if model.color else basis
    fields = model.receptive_fields_.reshape(6, -1)
    assert compute_amari_error(fields @ basis.reshape(6, -1).T) < 0.06
    np.testing.assert_allclose(fields @ model.basis_.reshape(6, -1).T, np.eye(6), atol=1e-3)


@pytest.mark.parametrize("estimator_class", [ss.FastICA, ss.ScoreMatchingICA, ss.Bubbles])
def test_space_time_responses_are_projections_on_receptive_fields(
    estimator_class, tmp_path, compute_loss
):
    estimator_class(n_frames=3, **SMALL).fit([CLIP]).save(tmp_path / "model.npz")
    model = ss.load(tmp_path / "model.npz")
    assert model.filters_.shape == model.basis_.shape == (16, 3, 4, 4)
    responses = model.transform(CLIP, standardise=False)
    expected = (model.receptive_fields_ * CLIP[5:8, 10:14, 20:24]).sum(axis=(1, 2, 3))
    assert responses.shape == (12, 16, 37, 47)
    np.testing.assert_allclose(responses[5, :, 10, 20], expected, atol=1e-4)
    initial = clone(model).set_params(max_steps=1).fit([CLIP])
    assert compute_loss(model, [CLIP]) < compute_loss(initial, [CLIP])


@pytest.mark.parametrize(
    ("option", "source"), [({"color": True}, PHOTOGRAPH), ({"n_frames": 3}, CLIP)]
)
def test_sparse_codes_reconstruct_the_patch_in_pixels(option, source):
    options = SMALL | option | {"n_components": 48, "n_filters": 96, "noise": 0.1, "scale": 1}
    model, stimulus = ss.SparseCoding(**options).fit([source]), np.float32(source[:8, :8, :8]) / 9
    codes = model.transform(stimulus, standardise=False)
    codes, patch = (
        (codes[:, 0, 0], stimulus[:4, :4])
        if model.color
        else (codes[0, :, 0, 0], stimulus[:3, :4, :4])
    )
    error = np.tensordot(codes, model.basis_, 1) - patch
    assert np.linalg.norm(error) < 0.15 * np.linalg.norm(patch)


def test_space_time_bubbles_sample_overlaps_the_basis():
    model = ss.Bubbles(n_frames=3, **SMALL).fit([CLIP])
    clip = model.sample(20_000)
    assert clip.shape == (20_000, 4, 4)
    assert clip.var() == pytest.approx(np.square(model.basis_).sum() / 16, rel=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 17}, "n_components=17 must be between 2 and 16"),
        ({"n_components": 8, "n_filters": 9}, "at most 8"),
        ({"color": True, "n_frames": 2}, "read as grey"),
        ({"filter_size": 32, "n_frames": 16}, "over the limit"),
    ],
)
def test_inconsistent_options_are_rejected(options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.FastICA(**{"filter_size": 4} | options).fit("missing")
