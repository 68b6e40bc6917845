from dataclasses import replace

import numpy as np
import pytest

from scenestats.numerics.convolution import correlate
from scenestats.numerics.lattice import (
    SparseConvolution,
    StridedConvolution,
    find_overlapping_origins,
    flatten_filters,
    list_offsets,
)
from scenestats.numerics.noise_spectra import compute_patch_covariance, correlate_noise
from scenestats.objectives.unrolled_examples import Batch
from scenestats.objectives.unrolled_solver import PARAMETER_NAMES, UnrolledSolver
from scenestats.objectives.unrolled_training import compute_loss


def create_solver(rng, channel_count=3, size=4, stride=2):
    shapes = (5, channel_count, size, size), (5, 3), (6, 5), (6, 3), (2, 3, 4, 2)
    return UnrolledSolver(*(0.2 * rng.normal(size=shape) for shape in shapes), stride, 2)


def create_batch(rng, channel_count, image_count, inpainting):
    clean = rng.random((channel_count, image_count, 24, 30))
    spectra = rng.uniform(0.5, 1.5, (channel_count, image_count, 4)) * [0.002, 0.002, 1, 1]
    missing = rng.random(clean.shape[1:]) < 0.5 if inpainting else None
    noisy = clean + rng.normal(0, 0.1, clean.shape)
    return Batch(clean, noisy, spectra, missing, np.full(image_count, 0.01))


@pytest.mark.parametrize(
    ("channel_count", "size", "stride", "inpainting"), [(1, 3, 1, True), (3, 4, 2, False)]
)
@pytest.mark.parametrize("name", PARAMETER_NAMES)
def test_training_gradients_match_finite_differences(name, channel_count, size, stride, inpainting):
    rng = np.random.default_rng(0)
    solver = create_solver(rng, channel_count, size, stride)
    batch, value = create_batch(rng, channel_count, 2, inpainting), getattr(solver, name)
    step = 1e-6 * rng.normal(size=value.shape)
    upper, lower = (
        compute_loss(replace(solver, **{name: value + s}), batch)[0] for s in (step, -step)
    )
    gradient = compute_loss(solver, batch)[1][name]
    assert np.vdot(gradient, step) == pytest.approx((upper - lower) / 2, rel=1e-4)


def test_batch_equals_its_images_one_at_a_time():
    rng = np.random.default_rng(0)
    solver, batch = create_solver(rng), create_batch(rng, 3, 3, False)
    expected = [solver.solve(batch.initial[:, [i]], batch.spectra[:, [i]]) for i in range(3)]
    np.testing.assert_allclose(solver.solve(batch.initial, batch.spectra), np.hstack(expected))


def test_gradients_of_all_lattices_sum_to_gradient_of_energy():
    rng = np.random.default_rng(0)
    solver, image = create_solver(rng), rng.random((3, 20, 24))
    energy, step = (
        solver.get_energy(0.1),
        np.pad(rng.normal(0, 1e-6, (3, 12, 16)), [(0, 0), (4, 4), (4, 4)]),
    )
    upper, lower = (
        energy.compute_potential(correlate(image + s, solver.filters)).sum() for s in (step, -step)
    )
    operators = (StridedConvolution(image[:, None], 4, 2, offset) for offset in list_offsets(2, 4))
    gradient = sum(energy.compute_gradient(operator, 1) for operator in operators)
    assert np.vdot(gradient, step) == pytest.approx((upper - lower) / 2, rel=1e-5)


def test_sparse_convolution_equals_strided_convolution_at_masked_pixels():
    rng = np.random.default_rng(0)
    image, mask = rng.random((3, 1, 36, 48)), np.pad(rng.random((12, 24)) < 0.02, 12)
    filters = flatten_filters(rng.normal(size=(5, 3, 6, 6)), 3)
    sparse = SparseConvolution(image, 6, 3, (1, 2), find_overlapping_origins(mask, 6))
    actual, expected = (
        each.apply_adjoint(
            filters, lambda block, each=each: np.tanh(filters @ each.extract_patches(block))
        )
        for each in (sparse, StridedConvolution(image, 6, 3, (1, 2)))
    )
    np.testing.assert_allclose(actual[..., mask], expected[..., mask])
    assert 0 < len(sparse.origins) <= 4 * mask.sum()


def test_filtered_white_noise_has_the_patch_covariance():
    spectra = np.array([0.3, 1.0, 0.6, 1.2])
    noise = correlate_noise(np.random.default_rng(0).normal(size=(600, 600)), spectra)
    patches = noise.reshape(200, 3, 200, 3).swapaxes(1, 2).reshape(-1, 9)
    np.testing.assert_allclose(np.cov(patches.T), compute_patch_covariance(spectra, 3), atol=0.04)
