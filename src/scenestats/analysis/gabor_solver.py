"""Levenberg–Marquardt on a whole bank of Gabor fits at once.

A fit has eight parameters: x, y, the logarithms of width, length and frequency, the orientation,
and the weights of the even and odd carriers. Two constraints keep the frequency identifiable:

- the wave stays inside the sampled band, where it has no alias;
- frequency · width ≥ 1. Below that, a low-frequency sine of large amplitude gives the same
  Gaussian derivative at any frequency; at the bound, the frequency is close to the spectrum's peak.

A baseline needs no parameter: it is eliminated by centring the residuals and the Jacobian.
"""

import numpy as np
from scipy import fft

MIN_ENVELOPE_STD = 0.2  # pixels; any narrower envelope also covers a single pixel
PENALTY_WEIGHT = 2.0  # constraint violations are extra residuals, relative to a unit-norm filter
ROUNDS = ((8, 3), (80, 1))  # (iterations, starts retained for each filter afterwards)


def find_spectral_peaks(filters: np.ndarray) -> np.ndarray:
    """The frequency and the direction of each spectrum's maximum, ``(n, 2)``."""
    side = fft.next_fast_len(max(48, 2 * max(filters.shape[1:])), real=True)
    power = np.abs(fft.rfft2(filters, (side, side))).reshape(len(filters), -1)
    row, column = np.divmod(power.argmax(1), side // 2 + 1)
    down, horizontal = 2 * np.pi * fft.fftfreq(side)[row], 2 * np.pi * column / side
    return np.column_stack([np.hypot(down, horizontal), np.arctan2(down, horizontal)])


def create_initial_parameters(filters: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Starts ``(n, n_starts, 8)`` from the spectrum's peak and the energy's centroid."""
    flat, (column, row) = filters.reshape(len(filters), -1), _create_grid(filters.shape[1:])
    energy = np.square(flat * flat)
    energy /= energy.sum(1, keepdims=True)
    x, y = energy @ column, energy @ row
    right, down = column - x[:, None], row - y[:, None]
    peak, angle = np.maximum(peaks[:, 0], 0.1), peaks[:, 1]
    # The envelope's long axis is a second estimate of the orientation, which the flat spectrum
    # of a small filter determines poorly.
    axis = np.angle(np.vecdot(energy, (right + 1j * down) ** 2)) / 2 + np.pi / 2
    starts = []
    # A spectrum that peaks at the band's edge is the sum of a lower frequency and its alias.
    reduced_peak = 0.75 * peak
    guesses = [(angle, peak, 1), (angle, peak, 2), (axis, peak, 1), (-angle, peak, 1)]
    guesses += [(angle + offset, reduced_peak, 1) for offset in (0, -0.4, 0.4, np.pi / 2)]
    guesses += [(axis, reduced_peak, 1), (-angle, reduced_peak, 1)]
    for theta, frequency, scale in guesses:
        cos, sin = np.cos(theta)[:, None], np.sin(theta)[:, None]
        u, v = right * cos + down * sin, down * cos - right * sin
        width, length = (scale * np.sqrt(3 * np.vecdot(energy, w * w) + 0.2) for w in (u, v))
        logs = np.log([width, length, frequency])
        starts.append(np.column_stack([x, y, *logs, theta, 0 * x, 0 * x]))
    stacked = np.stack(starts, axis=1).astype(np.float32)
    targets = flat.repeat(len(starts), axis=0)
    return _project_parameters(stacked.reshape(-1, 8), targets, filters.shape[1:])[0].reshape(
        stacked.shape
    )


def fit_unit_filters(filters: np.ndarray, with_baseline: bool) -> np.ndarray:
    """Fit unit-norm ``filters``, which have zero mean if ``with_baseline``.

    Returns ``(n, 12)``: the eight parameters, R², the spectral peak's frequency and direction,
    and the baseline.
    """
    flat, shape, n = filters.reshape(len(filters), -1), filters.shape[1:], len(filters)
    peaks = find_spectral_peaks(filters)
    starts = create_initial_parameters(filters, peaks)
    for iterations, keep_count in ROUNDS:
        targets = flat.repeat(starts.shape[1], axis=0)
        parameters, costs = _minimise_error(
            starts.reshape(-1, 8).copy(), targets, shape, iterations, with_baseline
        )
        best = np.argsort(costs.reshape(n, -1), axis=1, kind="stable")[:, :keep_count, None]
        starts = np.take_along_axis(parameters.reshape(n, -1, 8), best, axis=1)
    parameters, errors = _project_parameters(starts[:, 0], flat, shape, with_baseline)
    baselines = np.zeros(n)
    if with_baseline:
        carrier_means = np.stack(_compute_carriers(parameters, shape)[2:], axis=1).mean(axis=2)
        baselines = -np.vecdot(parameters[:, 6:], carrier_means)
        peaks = find_spectral_peaks(filters - baselines[:, None, None])
    r2 = 1 - errors / (flat.var(axis=1) * flat.shape[1])
    return np.column_stack([parameters, r2, peaks, baselines])


def _minimise_error(
    parameters: np.ndarray,
    targets: np.ndarray,
    shape: tuple[int, ...],
    iterations: int,
    with_baseline: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Iterate each row until its cost converges; converged rows are removed from the batch."""
    low, high = _get_bounds(shape)
    normal = _compute_normal_equations(parameters, targets, shape, with_baseline)
    damping, active = np.full(len(parameters), 0.02, np.float32), np.arange(len(parameters))
    for _ in range(iterations):
        current, system = parameters[active], normal[active]
        matrix, gradient, cost = system[:, :8, :8], system[:, :8, 8], system[:, 8, 8]
        diagonal = np.einsum("nii->ni", matrix)
        at_bound = ((current <= low) & (gradient > 0)) | ((current >= high) & (gradient < 0))
        diagonal += damping[active, None] * (diagonal + 0.02) + at_bound * np.float32(1e6)
        trial = np.clip(current - np.linalg.solve(matrix, gradient[..., None])[..., 0], low, high)
        trial_system = _compute_normal_equations(trial, targets[active], shape, with_baseline)
        gain = cost - trial_system[:, 8, 8]
        improved = gain > 0
        parameters[active[improved]], normal[active[improved]] = (
            trial[improved],
            trial_system[improved],
        )
        damping[active] = np.maximum(damping[active] * np.where(improved, 0.3, 6), 1e-6)
        active = active[~np.where(improved, gain < 1e-4 * cost + 1e-10, damping[active] > 100)]
        if not active.size:
            break
    return parameters, normal[:, 8, 8]


def _compute_normal_equations(
    parameters: np.ndarray, targets: np.ndarray, shape: tuple[int, ...], with_baseline: bool = False
) -> np.ndarray:
    """[J r]ᵀ[J r], ``(n, 9, 9)``, for the analytic Jacobian J and the residuals r."""
    jacobian = np.empty((9, *targets.shape), np.float32)
    u, v, jacobian[6], jacobian[7] = _compute_carriers(parameters, shape)
    width, length, frequency = np.exp(parameters[:, 2:5].T)[..., None]
    cos, sin = np.cos(parameters[:, 5:6]), np.sin(parameters[:, 5:6])
    even, odd = parameters[:, 6:7], parameters[:, 7:8]
    value = even * jacobian[6] + odd * jacobian[7]
    carrier_derivative = (odd * frequency) * jacobian[6] - (even * frequency) * jacobian[7]
    decay_u, decay_v = value * u / width**2, value * v / length**2
    np.multiply(decay_u, u, out=jacobian[2])
    np.multiply(decay_v, v, out=jacobian[3])
    np.multiply(carrier_derivative, u, out=jacobian[4])
    decay_u -= carrier_derivative  # now −∂g/∂u, as decay_v is −∂g/∂v
    np.subtract(decay_u * cos, decay_v * sin, out=jacobian[0])
    np.add(decay_u * sin, decay_v * cos, out=jacobian[1])
    np.subtract(decay_v * u, decay_u * v, out=jacobian[5])
    np.subtract(value, targets, out=jacobian[8])
    if with_baseline:
        jacobian -= jacobian.mean(axis=2, keepdims=True)

    penalties = np.zeros((len(parameters), 9, 2), np.float32)
    penalties[:, 8, 0], penalties[:, 8, 1] = _compute_violations(parameters)
    penalties[:, [2, 4], 0], penalties[:, 4, 1] = -1, 1
    penalties[:, 5, 1] = -np.tan((parameters[:, 5] + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    penalties *= np.float32(PENALTY_WEIGHT) * (penalties[:, 8:] > 0)
    return jacobian.transpose(1, 0, 2) @ jacobian.transpose(
        1, 2, 0
    ) + penalties @ penalties.swapaxes(1, 2)


def _compute_carriers(parameters: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """u, v, and the even and odd Gabor functions of unit amplitude, each ``(n, pixels)``."""
    x, y, _, _, _, angle, _, _ = parameters.T
    width, length, frequency = np.exp(parameters[:, 2:5].T)[..., None]
    cos, sin = np.cos(angle), np.sin(angle)
    grid = np.vstack([_create_grid(shape), np.ones(shape[0] * shape[1], np.float32)])
    u = np.column_stack([cos, sin, -x * cos - y * sin]) @ grid
    v = np.column_stack([-sin, cos, x * sin - y * cos]) @ grid
    exponent = u * u * (-0.5 / width**2) - v * v * (0.5 / length**2)
    envelope = np.exp(np.maximum(exponent, -20))  # the floor avoids slow subnormal numbers
    wave = u * frequency
    return u, v, envelope * np.cos(wave), envelope * np.sin(wave)


def _compute_violations(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log violations of the lower and upper frequency constraints; negative if satisfied."""
    log_width, log_frequency, angle = parameters[:, 2], parameters[:, 4], parameters[:, 5]
    band = np.pi / np.maximum(np.abs(np.cos(angle)), np.abs(np.sin(angle)))
    return -log_width - log_frequency, log_frequency - np.log(band)


def _project_parameters(
    parameters: np.ndarray, targets: np.ndarray, shape: tuple[int, ...], with_baseline: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Enforce the constraints and solve for the carrier weights; also return the squared error."""
    parameters = np.clip(parameters, *_get_bounds(shape))
    parameters[:, 4] -= np.maximum(_compute_violations(parameters)[1], 0)
    parameters[:, 2] += np.maximum(_compute_violations(parameters)[0], 0)
    design = np.stack(_compute_carriers(parameters, shape)[2:], axis=1).astype(np.float64)
    if with_baseline:
        design -= design.mean(axis=2, keepdims=True)
    gram = design @ design.swapaxes(1, 2)
    gram += 1e-9 * np.trace(gram, axis1=1, axis2=2)[:, None, None] * np.eye(2)
    weights = np.linalg.solve(gram, design @ targets[..., None])
    parameters[:, 6:] = weights[..., 0]
    return parameters, np.square((weights * design).sum(1) - targets).sum(1)


def _get_bounds(shape: tuple[int, ...]) -> np.ndarray:
    """Lower and upper bounds ``(2, 8)``: the centre stays within two pixels of the patch."""
    min_log_std, max_log_std = np.log(MIN_ENVELOPE_STD), np.log(2 * max(shape))
    low = [-2, -2, min_log_std, min_log_std, -max_log_std, -np.inf, -np.inf, -np.inf]
    high = [shape[1] + 1, shape[0] + 1, max_log_std, max_log_std, 2, np.inf, np.inf, np.inf]
    return np.array([low, high], np.float32)


def _create_grid(shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel's column and row, ``(2, pixels)``."""
    return np.indices(shape, np.float32).reshape(2, -1)[::-1]
