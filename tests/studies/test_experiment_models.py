"""An experiment's config rejects models that would fail only after training."""

import pytest

from scenestats.studies.experiments.config import ExperimentSettings


def create_settings(model, **settings):
    return ExperimentSettings(images=".", models={"m": model}, **settings)


@pytest.mark.parametrize("options", [{"color": True}, {"n_components": [16, 8]}])
def test_likelihood_of_a_reduced_model_is_rejected(options):
    with pytest.raises(ValueError, match="PCA discards dimensions"):
        create_settings({"kind": "fastica", "filter_size": 4} | options, likelihood=".")


def test_likelihood_of_a_complete_color_model_is_accepted():
    model = {"kind": "fastica", "filter_size": 4, "color": True, "n_components": 48}
    assert create_settings(model, likelihood=".").likelihood


def test_likelihoods_of_different_pixels_are_rejected():
    with pytest.raises(ValueError, match="same color and downscale"):
        create_settings({"kind": "fastica", "downscale": [1, 2]}, likelihood=".")


def test_basis_view_requires_a_basis():
    for kind in ("fastica", "tica"):
        assert create_settings({"kind": kind}, view="basis").view == "basis"
    with pytest.raises(ValueError, match="m has no basis"):
        create_settings({"kind": "mrf"}, view="basis")
