import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from threadpoolctl import ThreadpoolController

from scenestats.numerics.convolution import Convolution, compose_filters, correlate
from scenestats.numerics.parallel import get_thread_count
from scenestats.numerics.spectra import apply_frequency_response, compute_power_spectrum

sides, filter_sides = st.integers(6, 140), st.integers(1, 5)


@given(st.sampled_from([(), (1,), (3,)]), sides, sides, filter_sides, filter_sides)
def test_responses_match_scipy_and_the_adjoint_is_exact(channels, rows, columns, height, width):
    rng = np.random.default_rng(0)
    image = rng.normal(size=(*channels, rows, columns))
    filters = rng.normal(size=(2, *channels, height, width))
    valid_shape = (2, rows - height + 1, columns - width + 1)
    expected = np.reshape([signal.correlate(image, f, "valid") for f in filters], valid_shape)
    np.testing.assert_allclose(correlate(image, filters), expected, atol=1e-10)

    convolution, bank = Convolution(image, filters.shape[1:]), filters.reshape(2, -1)
    responses = bank @ convolution.extract_patches(slice(None))
    valid = responses.reshape(2, rows, columns)[:, : valid_shape[1], : valid_shape[2]]
    np.testing.assert_allclose(valid, expected, atol=1e-10)
    cotangent = rng.normal(size=responses.shape)
    adjoint = convolution.apply_adjoint(bank, lambda block: cotangent[:, block])
    assert np.vdot(adjoint, image) == pytest.approx(np.vdot(cotangent, responses))


@given(sides, sides, filter_sides)
def test_power_spectrum_diagonalises_the_normal_operator(rows, columns, size):
    rng = np.random.default_rng(0)
    image, filters = rng.normal(size=(rows, columns)), rng.normal(size=(3, size, size))
    convolution, bank = Convolution(image, (size, size)), filters.reshape(3, -1)
    expected = convolution.apply_adjoint(bank, lambda b: bank @ convolution.extract_patches(b))
    gains = compute_power_spectrum(filters, np.ones(3), image.shape)
    np.testing.assert_allclose(apply_frequency_response(image, gains), expected, atol=1e-3)


@pytest.mark.parametrize("channels", [(), (3,)])
def test_composed_filters_equal_sequential_filtering(channels):
    rng = np.random.default_rng(0)
    image, filters = rng.normal(size=(*channels, 20, 23)), rng.normal(size=(2, *channels, 4, 4))
    kernel = rng.normal(size=(*channels, *channels, 5, 5))
    expected = correlate(correlate(image, kernel.reshape(-1, *channels, 5, 5)), filters)
    actual = correlate(image, compose_filters(filters, kernel))
    np.testing.assert_allclose(actual, expected, atol=1e-10)


@pytest.mark.parametrize(("variable", "expected"), [("", 7), ("3", 3), ("2,1", 2)])
def test_thread_count_without_a_detected_blas(variable, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.setattr("os.cpu_count", lambda: 7)
    assert get_thread_count(ThreadpoolController().select(user_api="none")) == expected
