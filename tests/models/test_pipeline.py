"""Every method applies the preprocessing that the model was trained with."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import scenestats as ss
from scenestats.preprocessing.images import ImageDataset

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
SMALL = {"filter_size": 4, "n_filters": 16, "n_samples": 500, "max_steps": 5, "random_state": 0}
IMAGE_MODELS = [ss.MRF, ss.ScoreMatchingICA, ss.FastICA, ss.SparseCoding, ss.TopographicICA]
LINEAR = (data.gravel()[:70, :260] / 255) ** 2.2 + 0.01


def create_clip(side):
    return np.stack([data.grass()[:side, t : t + side] for t in range(0, 24, 2)])


@pytest.mark.parametrize("estimator_class", IMAGE_MODELS)
def test_methods_equal_those_of_a_model_of_preprocessed_images(
    estimator_class, tmp_path, compute_loss
):
    (prepared,) = ss.read_images(np.log(np.float32(LINEAR)), downscale=2)
    reference = estimator_class(**SMALL).fit(prepared)
    estimator_class(log=True, downscale=2, **SMALL).fit(LINEAR).save(tmp_path / "model.npz")
    model = ss.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(model.transform(LINEAR), reference.transform(prepared))
    assert compute_loss(model, LINEAR) == compute_loss(reference, prepared)
    stimulus = model.transform(np.exp(prepared), downscale=1)
    np.testing.assert_allclose(stimulus, reference.transform(prepared), atol=1e-3)
    if estimator_class is ss.MRF:
        assert model.energy(LINEAR) == reference.energy(prepared)


@pytest.mark.parametrize(
    ("estimator_class", "option"),
    [
        (ss.FastICA, {"downscale": 2}),
        (ss.SparseCoding, {"log": True}),
        (ss.TopographicICA, {"whiten": False}),
    ],
)
def test_score_refuses_only_a_search_over_its_units(estimator_class, option, tmp_path):
    image = LINEAR
    fixed = estimator_class(**SMALL, **option).set_params(**option).fit(image)
    varied = estimator_class(**SMALL).set_params(**option).fit(image)
    with pytest.raises(ss.InputError, match=f"{next(iter(option))} changes the unit"):
        varied.score(image)
    varied.save(tmp_path / "model.npz")
    assert ss.load(tmp_path / "model.npz").score(image) == fixed.score(image)


def test_model_of_a_prepared_dataset_stores_its_preprocessing(tmp_path):
    images = ss.read_images(LINEAR, downscale=2, log=True)
    ImageDataset.prepare(images, side=23, log=True, downscale=2).save(tmp_path / "dataset.npz")
    model = ss.MRF(**SMALL).fit(ImageDataset.load(tmp_path / "dataset.npz"))
    expected = ss.MRF(log=True, downscale=2, **SMALL).fit(LINEAR).transform(LINEAR)
    np.testing.assert_array_equal(model.transform(LINEAR), expected)


def test_bubbles_stores_the_downscale_that_it_chose(tmp_path):
    ss.Bubbles(**SMALL).fit(create_clip(250)).save(tmp_path / "model.npz")
    model, clip = ss.load(tmp_path / "model.npz"), create_clip(60)
    assert (model.downscale, model.downscale_) == (None, 2)
    halved = np.stack(ss.read_images(clip, downscale=2))
    np.testing.assert_array_equal(model.transform(clip), model.transform(halved, downscale=1))


def test_clips_of_mixed_sizes_keep_the_rule_for_each_clip():
    model = ss.Bubbles(**SMALL).fit([create_clip(250), create_clip(60)])
    assert model.transform(create_clip(250)).shape == (12, 16, 122, 122)
    assert model.transform(create_clip(60)).shape == (12, 16, 57, 57)


@pytest.mark.parametrize("estimator_class", [*IMAGE_MODELS, ss.Bubbles])
def test_transparent_pixels_do_not_affect_fit_or_score(estimator_class, tmp_path, compute_loss):
    is_opaque = np.hypot(*np.indices((200, 200)) - 100) < 95
    results = []
    for name, hidden in (("brick", data.brick()), ("camera", data.camera())):
        (directory := tmp_path / name).mkdir()
        for index, frame in enumerate(create_clip(200)[:6]):
            pixels = np.dstack([np.where(is_opaque, frame, hidden[:200, :200]), 255 * is_opaque])
            Image.fromarray(pixels.astype("u1")).save(directory / f"{index}.png")
        model = estimator_class(**SMALL).fit(directory)
        results.append([*model.filters_.ravel(), compute_loss(model, directory)])
    assert np.isfinite(results).all()
    np.testing.assert_array_equal(*results)
