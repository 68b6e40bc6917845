"""Invalid options, damaged model files and degenerate data."""

import json

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from sklearn.base import clone

import scenestats as ss
from scenestats.models.registry import ESTIMATORS

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
SMALL = {"filter_size": 4, "n_samples": 300, "max_steps": 5, "random_state": 0}
CONTEXT_DEFAULTS = ("downscale", "n_filters", "filter_size")  # where None may select a default
IMAGE = data.gravel()[:150, :200]


@pytest.mark.parametrize("entry", ESTIMATORS.values(), ids=ESTIMATORS)
def test_every_option_rejects_values_of_another_type(entry):
    estimator_class = entry.get_class()
    assert getattr(ss, entry.kind) is estimator_class
    for name, default in estimator_class().get_params().items():
        values = ["false", [1, 2], np.ones(2), -1, np.nan, np.inf, 1j]
        values += [None] * (default is not None and name not in CONTEXT_DEFAULTS)
        values += [0, 1] if isinstance(default, bool) else [True]
        values += [2.5] * (type(default) is int and name != "downscale")
        for value in values:
            with pytest.raises(ss.InputError, match=f"{name}="):
                estimator_class(**{name: value}).fit("missing")


@pytest.mark.parametrize("convert", [np.array, lambda value: np.array(value)[()]])
@pytest.mark.parametrize("estimator_class", [ss.MRF, ss.SparseCoding, ss.TopographicICA])
def test_numpy_scalars_equal_python_scalars(estimator_class, convert):
    model = estimator_class(n_filters=16, **SMALL)
    options = model.get_params()
    converted = {name: None if value is None else convert(value) for name, value in options.items()}
    converted["filter_size"] = convert(np.uint8(4))
    expected = model.fit(IMAGE).transform(IMAGE[:30, :30])
    for other in (clone(estimator_class(**converted)), estimator_class().set_params(**converted)):
        actual = other.fit(IMAGE).transform(
            IMAGE[:30, :30], standardise=convert(True), downscale=convert(1)
        )
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("options", [{"standardise": "no"}, {"downscale": 0}, {"downscale": "2"}])
def test_invalid_transform_arguments_are_rejected(options):
    with pytest.raises(ss.InputError, match=f"{next(iter(options))}="):
        ss.MRF(**SMALL).fit(IMAGE).transform(IMAGE, **options)


@pytest.fixture
def rewrite_model_file(tmp_path):
    ss.MRF(n_filters=3, **SMALL).fit(IMAGE).save(tmp_path / "model.npz")

    def rewrite(options=(), header=(), **changes):
        arrays = dict(np.load(tmp_path / "model.npz"))
        stored = json.loads(arrays["header"].item()) | dict(header)
        stored["options"] |= dict(options)
        np.savez(tmp_path / "edited.npz", **arrays | changes | {"header": json.dumps(stored)})
        return tmp_path / "edited.npz"

    return rewrite


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"filters_": np.ones((3, 16))}, "filters_ has shape"),
        ({"filters_": np.full((3, 4, 4), np.nan)}, "finite numbers"),
        ({"weights_": np.ones(2)}, r"must have shape \(3,\)"),
        ({"whitening_": np.array("text")}, "finite numbers"),
        ({"downscale_": np.array(0.0)}, "downscale="),
        ({"options": {"log": "false"}}, "log="),
        ({"options": {"colour": True}}, "unknown option"),
        ({"header": {"learned": ["filters_"]}}, "is missing"),
        ({"header": {"learned": ["fit"]}, "fit": 1}, "not the name of a learned attribute"),
    ],
)
def test_damaged_model_file_is_rejected(changes, message, rewrite_model_file):
    with pytest.raises(ss.InputError, match=f"edited.npz is a damaged model file.*{message}"):
        ss.load(rewrite_model_file(**changes))


def test_format_1_flags_keep_their_truth_value(rewrite_model_file):
    options = {"log": "false", "whiten": 1, "keep_flat": 0, "random_state": [1, 2]}
    model = ss.load(rewrite_model_file(options, {"format_version": 1}))
    assert (model.log, model.whiten, model.keep_flat, model.random_state) == (
        True,
        True,
        False,
        None,
    )


@pytest.mark.parametrize(
    "model",
    [ss.MRF(**SMALL), ss.MRF(whiten="within", **SMALL), ss.ScoreMatchingICA(**SMALL)],
    ids=["mrf", "within", "ica"],
)
@pytest.mark.parametrize(
    "image",
    [np.tile(IMAGE[7], (150, 1)), ndimage.gaussian_filter(IMAGE / 255, 2)],
    ids=["stripes", "blurred"],
)
def test_rank_deficient_images_are_rejected(model, image):
    with pytest.raises(ss.InputError, match=r"span \d+ of 16 dimensions"):
        model.fit(image)


@pytest.mark.parametrize("estimator_class", [ss.MRF, ss.ScoreMatchingICA, ss.FastICA])
def test_grey_stored_as_rgb_is_rejected_in_colour(estimator_class):
    with pytest.raises(ss.InputError, match=r"colour|grey"):
        estimator_class(color=True, **SMALL).fit([np.dstack([IMAGE] * 3)])
