import pickle

import numpy as np
import pytest
from scipy import optimize
from sklearn.base import clone
from sklearn.decomposition import sparse_encode

import scenestats as ss
from scenestats.optimization.constraints import normalise_rows
from scenestats.optimization.training import AdamConfig
from scenestats.potentials import POTENTIALS

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")


def sample_planted_patches(n, n_filters=24):
    """Unit atoms (n_filters, 16), and noisy patches that use two of them on average."""
    rng = np.random.default_rng(0)
    atoms = rng.standard_normal((n_filters, 16), np.float32)
    normalise_rows(atoms)
    codes = rng.normal(0, 3, (n, n_filters)) * (rng.random((n, n_filters)) < 2 / n_filters)
    return atoms, (codes @ atoms + rng.normal(0, 0.1, (n, 16))).astype(np.float32)


def create_model(atoms, **options):
    model = ss.SparseCoding(filter_size=4, whiten=False, **options)
    model.filters_, model.whitening_ = atoms.reshape(-1, 4, 4), np.ones((1, 1), np.float32)
    return model


def test_laplace_codes_are_the_lasso_solution():
    atoms, patches = sample_planted_patches(50)
    expected = sparse_encode(
        np.float64(patches), np.float64(atoms), algorithm="lasso_cd", alpha=0.5**2 / 0.3
    )
    np.testing.assert_allclose(create_model(atoms).encode(patches), expected, atol=5e-3)


@pytest.mark.parametrize("prior", ["logcosh", "cauchy", "student"])
def test_smooth_codes_are_local_minima(prior):
    atoms, patches = sample_planted_patches(5)
    model = create_model(atoms, prior=prior)

    def compute_energy(flat):
        codes = flat.reshape(5, -1)
        residual = np.square(patches - codes @ atoms).sum() / 2
        return (residual + 0.25 * POTENTIALS[prior].compute_value(codes / 0.3).sum()) / 5

    best = optimize.minimize(
        compute_energy, model.encode(patches).ravel().astype(float), method="L-BFGS-B"
    )
    assert model.get_objective().compute_mean_energy(atoms, patches) == pytest.approx(
        best.fun, rel=1e-4
    )


@pytest.mark.parametrize("prior", POTENTIALS)
def test_an_overcomplete_dictionary_is_recovered(prior):
    atoms, patches = sample_planted_patches(5000)
    objective = ss.SparseCoding(prior=prior, scale=0.2).get_objective()
    config, rng = AdamConfig(learning_rate=0.05, max_steps=250), np.random.default_rng(0)
    learned, _ = objective.learn_dictionary(
        patches, patches[:200], config, rng, n_atoms=24, batch_size=256
    )
    matches = np.abs(atoms @ learned.T).max(axis=1)
    assert (matches > 0.95).mean() > 0.85


def test_transform_encodes_each_patch():
    model = create_model(sample_planted_patches(1)[0])
    image = np.random.default_rng(0).laplace(size=(15, 22)).astype(np.float32)
    expected = model.encode(image[9:13, 2:6].reshape(1, 16))[0]
    assert expected.any()
    np.testing.assert_allclose(model.transform(image)[:, 9, 2], expected, atol=1e-4)


def test_clone_pickle_and_save_preserve_the_model(tmp_path):
    images = list(np.random.default_rng(0).laplace(size=(2, 60, 60)))
    model = ss.SparseCoding(
        filter_size=4, prior="cauchy", n_samples=1000, max_steps=10, random_state=0
    ).fit(images)
    model.save(tmp_path / "model.npz")
    copies = clone(model).fit(images), pickle.loads(pickle.dumps(model))
    for other in (*copies, ss.load(tmp_path / "model.npz")):
        np.testing.assert_array_equal(other.basis_, model.basis_)
        assert other.score(images) == model.score(images) < 0


@pytest.mark.parametrize("options", [{"prior": "gauss"}, {"noise": 0}, {"n_filters": 10_000}])
def test_invalid_options_are_rejected_before_reading(options):
    with pytest.raises(ss.InputError, match=f"{next(iter(options))}="):
        ss.SparseCoding(**options).fit("missing")
