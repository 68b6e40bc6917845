import numpy as np
import pytest
from skimage import data
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import scenestats as ss
from scenestats.models.denoising_mrf import DEFAULT_PRIOR_PATH, prepare_fine_tuning
from scenestats.objectives import unrolled_training

SIZES = {"n_filters": 8, "n_pools": 6, "n_color_filters": 12, "n_color_pools": 6, "color": True}
SMALL = ss.DenoisingMRF(
    **SIZES, filter_size=4, n_steps=2, batch_size=2, max_steps=30, random_state=0
)
IMAGES = [
    read()[100:148, 100:160] for read in (data.astronaut, data.coffee, data.chelsea, data.rocket)
]


@pytest.fixture(autouse=True)
def shorten_check_interval(monkeypatch):
    monkeypatch.setattr(unrolled_training, "CHECK_INTERVAL", 10)
    monkeypatch.setattr(unrolled_training, "HELD_OUT_COUNT", 4)


def test_impulse_response_is_the_flipped_filters():
    prior = ss.default_prior()
    responses = prior.transform(np.pad([[1.0]], prior.filter_size - 1), standardise=False)
    np.testing.assert_allclose(responses[:, ::-1, ::-1], prior.filters_, atol=1e-6)


def test_default_prior_is_under_one_megabyte():
    assert DEFAULT_PRIOR_PATH.stat().st_size < 1e6


def test_interrupted_run_resumes_to_same_weights_on_any_core_count(tmp_path):
    def interrupt(completed, total):
        if completed == 25:
            raise KeyboardInterrupt

    with threadpool_limits(1):
        expected = clone(SMALL).fit(IMAGES)
    assert expected.training_curve_[-1, 1] < expected.training_curve_[0, 1]
    checkpoint, steps = tmp_path / "checkpoint.npz", []
    with threadpool_limits(2):
        with pytest.raises(KeyboardInterrupt):
            clone(SMALL).fit(IMAGES, checkpoint=checkpoint, progress=interrupt)
        resumed = clone(SMALL).fit(
            IMAGES, checkpoint=checkpoint, progress=lambda step, _: steps.append(step)
        )
    assert steps == list(range(21, 31))
    resumed.save(tmp_path / "prior.npz")
    loaded = ss.load(tmp_path / "prior.npz")
    assert loaded.color_filters_.shape == (12, 3, 4, 4) and loaded.stride_ == 2
    for name, value in vars(expected).items():
        np.testing.assert_array_equal(getattr(loaded, name), value)


@pytest.mark.parametrize(("options", "image_count"), [({"learning_rate": 0.02}, 4), ({}, 3)])
def test_different_run_does_not_resume_from_checkpoint(tmp_path, options, image_count):
    model, steps, path = clone(SMALL).set_params(max_steps=2), [], tmp_path / "checkpoint.npz"
    model.fit(IMAGES, checkpoint=path).set_params(**options)
    model.fit(IMAGES[:image_count], checkpoint=path, progress=lambda *counts: steps.append(counts))
    assert steps == [(1, 2), (2, 2)]


def test_fine_tuning_on_gray_images_continues_and_keeps_color_weights():
    model = clone(SMALL).fit(IMAGES)
    filters, color_filters = model.filters_, model.color_filters_
    prepare_fine_tuning(model).set_params(max_steps=5).fit([image[..., 1] for image in IMAGES])
    assert 0 < np.abs(model.filters_ - filters).max() < 0.02
    np.testing.assert_array_equal(model.color_filters_, color_filters)


def test_refit_on_gray_images_drops_color_weights_and_still_restores_color():
    model = clone(SMALL).set_params(max_steps=2).fit(IMAGES)
    model.set_params(max_steps=30).fit([image[..., 1] for image in IMAGES])
    clean = IMAGES[0] / 255
    noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape)
    assert not model.has_color
    assert np.std(ss.denoise(noisy, 0.1, model=model) - clean) < 0.08


def test_training_ignores_the_unit_of_dim_images():
    first, second = (
        clone(SMALL)
        .set_params(max_steps=3)
        .fit([image.astype(np.uint16) * gain for image in IMAGES])
        for gain in (4, 16)
    )
    np.testing.assert_allclose(first.training_curve_, second.training_curve_, rtol=1e-3)


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (IMAGES[:1], {}, "two or more"),
        ([image[:20] for image in IMAGES], {}, "40"),
        (IMAGES, {"stride": 3}, "must divide"),
    ],
)
def test_invalid_training_input_is_refused(images, options, message):
    with pytest.raises(ss.InputError, match=message):
        clone(SMALL).set_params(**options).fit(images)


@pytest.mark.parametrize("method", ["transform", "energy"])
def test_single_image_method_rejects_a_stack(method):
    with pytest.raises(ss.InputError, match="several images"):
        getattr(ss.default_prior(), method)(np.zeros((2, 16, 16)))


def test_fine_tuning_a_grey_prior_in_color_is_rejected():
    prior = prepare_fine_tuning(ss.default_prior()).set_params(color=True, max_steps=1)
    with pytest.raises(ss.InputError, match="only grey weights"):
        prior.fit(IMAGES)
