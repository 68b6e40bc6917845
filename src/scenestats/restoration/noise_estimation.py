"""Estimating a ``NoiseModel`` from the cosine transforms of one image's 8×8 patches.

In stationary Gaussian noise, the coefficients whose two indices have an even sum are independent
of those with an odd sum. Patches are ranked by the energy of one half and measured on the other,
so selecting the quietest patches excludes texture without biasing the noise.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct
from scipy.optimize import nnls

from scenestats.errors import InputError
from scenestats.numerics.noise_spectra import compute_patch_covariance
from scenestats.preprocessing.opponent import OPPONENT
from scenestats.preprocessing.scaling import subsample_pixels
from scenestats.restoration.noise_model import NoiseModel

SIZE = 8
COSINES = np.kron(*[dct(np.eye(SIZE, dtype=np.float32), norm="ortho", axis=0)] * 2)[1:]
RADII = np.hypot(*np.indices((SIZE, SIZE))).ravel()[1:]
IS_ODD = np.indices((SIZE, SIZE)).sum(axis=0).ravel()[1:] % 2 == 1
LOW_BAND, MIDDLE_BAND, HIGH_BAND = RADII < 2.5, (RADII > 2.5) & (RADII < 5), RADII > 6.5
TEXTURE_BAND = (RADII > 1.2) & (RADII < 4.2)  # above shading, and below what JPEG removes
MAX_PATCHES = 16_000
MIN_PATCHES = 100
MAX_BIN_COUNT = 10
MAX_LEVEL_RATIO = 4  # channels whose noise differs more are treated independently

# These settings were chosen on simulated noise over the training images of BSDS500.
QUIET_FRACTION = 0.12  # of all patches, on which the spectrum is measured
BIN_FRACTION = 0.3  # of the patches in an intensity bin, on which its variance is measured
MIN_RELIABILITY = 0.4  # of a bin whose high variance counts as evidence
MIN_VARIANCE_RATIO = 1.7  # between bins, under which the variance is constant
SPECTRUM_RATIOS = (1.8, 3)  # of the middle band to the high band: white, and fully correlated
TEXTURE_COVARIANCES = (0.07, 0.2)  # of _measure_texture: noise, and texture
WIDTHS = (0.4, 0.5, 0.6, 0.7, 0.85, 1, 1.3, 1.7, 2.2, 3)
MAX_WIDTHS = (1.3, 3)  # for brightness, and for a colour difference


def fit_noise_model(channels: np.ndarray, unit: float = 1) -> NoiseModel:
    """Estimate the noise of ``(channels, rows, columns)``, of which 3 channels are RGB."""
    patches = [extract_patches(channel, MAX_PATCHES) for channel in channels]
    is_usable = np.array([_select_usable(each) for each in patches])
    means = np.array([each.mean(axis=0) for each in patches])
    coefficients = np.array(
        [COSINES @ (each - mean) for each, mean in zip(patches, means, strict=True)]
    )
    curves = [
        _fit_variance_curve(mean[usable], each[:, usable] ** 2, float(channel.max()))
        for mean, each, usable, channel in zip(
            means, coefficients, is_usable, channels, strict=True
        )
    ]
    intensities, variances = np.swapaxes(curves, 0, 1)
    local = np.array([np.interp(*each) for each in zip(means, intensities, variances, strict=True)])
    levels = local.mean(axis=1)
    coefficients /= np.sqrt(np.where(local > 0, local, 1)).astype(np.float32)[:, None]
    is_opponent = len(channels) == 3 and bool(levels.max() < MAX_LEVEL_RATIO**2 * levels.min())
    if is_opponent:
        counts = is_usable.sum(axis=0)
        usable = counts >= np.quantile(counts, 0.8)
        spectra = _fit_spectra(np.tensordot(OPPONENT, coefficients[..., usable], 1) ** 2)
    else:
        pairs = zip(coefficients, is_usable, strict=True)
        spectra = np.concatenate(
            [_fit_spectra(each[None][..., usable] ** 2) for each, usable in pairs]
        )
    totals = spectra[:, :2].sum(axis=1, keepdims=True)
    totals[:] = totals.mean() if is_opponent else totals
    spectra[:, :2] /= np.maximum(totals, 1e-30)
    sigma = np.sqrt(levels * totals[:, 0])
    noise = NoiseModel(intensities, variances * totals, sigma, spectra, is_opponent, unit=unit)

    def get_sigma(intensity: float) -> float:
        return math.sqrt(
            max(noise.get_variance(index, intensity) for index in range(len(channels)))
        )

    return replace(noise, clip_range=find_clip_range(channels, get_sigma))


def estimate_white_level(plane: np.ndarray, max_patches: int = 500) -> float:
    """Return the standard deviation of the noise at the highest frequencies of one plane."""
    patches = extract_patches(plane, max_patches)
    patches = patches[:, _select_usable(patches)]
    energies = (COSINES @ (patches - patches.mean(axis=0))) ** 2
    return math.sqrt(_measure_quietest(energies, energies, QUIET_FRACTION)[HIGH_BAND].mean())


def extract_patches(plane: np.ndarray, max_patches: int) -> np.ndarray:
    """Return about ``max_patches`` or fewer patches on a regular grid, as ``(SIZE², n)``."""
    if min(plane.shape) < SIZE:
        raise InputError(
            f"the image has {plane.shape[0]}×{plane.shape[1]} pixels, and estimating its noise "
            f"requires {SIZE}×{SIZE}; give sigma"
        )
    # An odd stride samples every phase of a JPEG file's blocks and of a colour mosaic.
    stride = math.ceil(math.sqrt(plane.size / max_patches)) | 1
    windows = sliding_window_view(plane, (SIZE, SIZE))[::stride, ::stride]
    return windows.transpose(2, 3, 0, 1).reshape(SIZE**2, -1)


def find_clip_range(
    channels: np.ndarray, get_sigma: Callable[[float], float]
) -> tuple[float, float]:
    """Return the extreme values at which pixels accumulate, or infinity where none do.

    Photon counts accumulate at zero too, but their noise there is under the gap to the next value.
    """
    values, counts = np.unique(subsample_pixels(channels), return_counts=True)
    bounds = [-math.inf, math.inf]
    for end, inner in ((0, 1), (-1, -2)) if len(values) > 2 else ():
        is_continuous = get_sigma(values[end]) > 1.5 * abs(values[end] - values[inner])
        if is_continuous and counts[end] > 4 + 1.5 * counts[inner]:
            bounds[end] = float(values[end])
    return bounds[0], bounds[1]


def _select_usable(patches: np.ndarray) -> np.ndarray:
    """Return a mask without the patches that are clipped or constant, or hold a hot pixel."""
    deviations, low = (patches - patches.mean(axis=0)) ** 2, patches.min()
    extreme, is_low = (patches == patches.max()).mean(axis=0), patches == low
    # Zero counts of a few photons are not clipped; the next value is then a whole photon away.
    gap = np.where(is_low, np.inf, patches).min() - low
    if gap < 0.3 * math.sqrt(np.median(deviations.mean(axis=0))):
        extreme += is_low.mean(axis=0)
    squares = patches.reshape(SIZE, SIZE, -1)
    for axis in (0, 1):
        extreme += (np.ptp(squares, axis=axis) == 0).any(axis=0)
    extreme += 0.5 * (deviations.max(axis=0) > 0.35 * deviations.sum(axis=0))
    is_variable = extreme < 1
    if np.count_nonzero(is_variable) < MIN_PATCHES:
        return np.ones_like(is_variable)
    rank = max(MIN_PATCHES, int(is_variable.sum()) // 3) - 1
    return extreme <= max(0.1, np.partition(extreme, rank)[rank])


def _measure_quietest(energies: np.ndarray, scores: np.ndarray, fraction: float) -> np.ndarray:
    """Average ``energies`` ``(..., 63, n)`` over the ``fraction`` of patches with the least score.

    Each half is averaged over the patches that the other half of ``scores`` ``(63, n)`` selects.
    """
    count = max(int(fraction * scores.shape[1]), min(MIN_PATCHES, math.ceil(scores.shape[1] / 2)))
    means = np.empty(energies.shape[:-1])
    for half in IS_ODD, ~IS_ODD:
        selected = np.argsort(half.astype(np.float32) @ scores)[:count]
        means[..., ~half] = energies[..., selected].mean(axis=-1)[..., ~half]
    return means


def _fit_variance_curve(means: np.ndarray, energies: np.ndarray, maximum: float) -> np.ndarray:
    """Return ``(2, knots)``: intensities, and values proportional to the noise variance there."""
    quiet = _measure_quietest(energies, energies, QUIET_FRACTION)
    # The highest frequencies hold the least texture, but little of any correlated noise.
    is_white = quiet[MIDDLE_BAND].mean() < 3 * quiet[HIGH_BAND].mean()
    band = HIGH_BAND if is_white else ~LOW_BAND * RADII**2
    band = band / band.sum()
    low, span = means.min(), np.ptp(means)
    knots = np.append(np.linspace(low, low + span, 16), maximum)
    constant = np.stack([knots, np.full(len(knots), quiet @ band)])
    centers, variances, counts, reliabilities = _measure_bins(means, energies, band)
    if len(centers) < 3 or span**2 < quiet @ band:
        return constant
    # Texture only adds variance, so any bin can show a low level. A high level counts if its bin
    # is reliable, or if the variance is linear in the intensity, as it is at low photon counts.
    ratios = variances / variances.min()
    is_linear = ratios.max() > 3 and np.corrcoef(centers, variances)[0, 1] > 0.9
    if not is_linear and ratios[reliabilities > MIN_RELIABILITY].max() < MIN_VARIANCE_RATIO:
        return constant

    def create_design(intensities: np.ndarray) -> np.ndarray:
        scaled = np.maximum(intensities - low, 0) / span
        return np.stack([scaled**0, scaled, np.sqrt(scaled)], axis=1)

    design, fitted = create_design(centers), np.zeros_like(variances)
    for _ in range(4):
        weights = np.sqrt(np.minimum(counts, 1000)) / variances
        weights *= np.where(variances > fitted, reliabilities, np.maximum(reliabilities, 0.5))
        ridge = [0, 0, 0.1 * np.linalg.norm(weights)]
        system = np.vstack([design * weights[:, None], ridge])
        solution = np.linalg.lstsq(system, np.append(variances * weights, 0))[0]
        fitted = design @ solution
    slope = np.linalg.lstsq(system[:-1, :2], variances * weights)[0][1] / span
    measured = knots.clip(centers[0], centers[-1])
    curve = create_design(measured) @ solution + max(slope, 0) * (knots - measured)
    return np.stack([knots, curve.clip(variances.min() / 4)])


def _measure_bins(means: np.ndarray, energies: np.ndarray, band: np.ndarray) -> np.ndarray:
    """Return ``(4, bins)``: intensity, variance in ``band``, patch count and reliability ≤ 1."""
    bin_count = min(max(len(means) // MIN_PATCHES, 3), MAX_BIN_COUNT)
    quantiles = np.quantile(means, np.linspace(0, 1, bin_count + 1))
    edges = (quantiles + np.linspace(quantiles[0], quantiles[-1], bin_count + 1)) / 2
    indices, rows = np.digitize(means, edges[1:-1]), []
    for index in range(bin_count):
        if (count := np.count_nonzero(inside := indices == index)) < MIN_PATCHES // 2:
            continue
        selected = energies[:, inside]
        quiet = _measure_quietest(selected, selected, BIN_FRACTION)
        if (variance := quiet @ band) > 0:
            # Noise has one spectrum at all intensities, so excess low frequencies mark texture.
            reliability = variance / quiet[RADII < 4].mean()
            reliability /= 1 + (max(_measure_texture(selected, quiet), 0) / 0.05) ** 2
            rows.append((means[inside].mean(), variance, count, reliability))
    table = np.array(rows, float).reshape(-1, 4).T
    table[3] /= table[3].max(initial=0)
    return table


def _fit_spectra(energies: np.ndarray) -> np.ndarray:
    """Return ``NoiseModel.spectra`` for the squared coefficients ``(planes, 63, n)``."""
    quiet = _measure_quietest(energies, energies.sum(axis=0), QUIET_FRACTION)
    if not quiet.max() > 0:
        return np.zeros((len(energies), 4))
    weights = (np.maximum(quiet, 1e-4 * quiet.max()) ** -0.5 / (1 + (RADII / 4) ** 2)).astype("f4")
    scores = np.einsum("pk,pkn->kn", weights, energies)
    covariances = [_measure_texture(*plane) for plane in zip(energies, quiet, strict=True)]
    # A colour difference often shows its noise where brightness is textured.
    confidences = (
        np.interp(np.minimum(covariances, covariances[0]), TEXTURE_COVARIANCES, (1, 0)) ** 2
    )
    quiet = _measure_quietest(energies, scores, QUIET_FRACTION)
    spectra = np.zeros((len(energies), 4))
    for plane, variances in enumerate(quiet):
        spectra[plane, 0] = floor = variances[HIGH_BAND].mean()
        ratio = variances[MIDDLE_BAND].mean() / max(floor, 1e-30)
        if weight := confidences[plane] * np.interp(ratio, SPECTRUM_RATIOS, (0, 1)):
            fitted = _fit_spectrum(variances, MAX_WIDTHS[plane > 0])
            spectra[plane, :2] = (1 - weight) * spectra[plane, :2] + weight * fitted[:2]
            spectra[plane, 2:] = fitted[2:]
    return spectra


def _measure_texture(energies: np.ndarray, variances: np.ndarray) -> float:
    """Return the covariance of the two halves' log energies among the quietest patches.

    It is near zero for noise of any spectrum, and positive for texture, whose contrast varies.
    """
    count = max(MIN_PATCHES, int(QUIET_FRACTION * energies.shape[1]))
    quiet = energies[:, np.argsort(energies.sum(axis=0))[:count]]
    weights = TEXTURE_BAND / (variances + 0.05 * variances[MIDDLE_BAND].mean() + 1e-30)
    odd, even = (np.log((weights * half) @ quiet + 0.1) for half in (IS_ODD, ~IS_ODD))
    return float(np.mean((odd - odd.mean()) * (even - even.mean())))


def _fit_spectrum(variances: np.ndarray, max_width: float) -> np.ndarray:
    """Fit white noise, correlated noise and a power law, which absorbs the remaining texture."""
    weights = 1 / np.maximum(variances, 1e-3 * variances.mean())
    fits = []
    for widths, shape in _list_spectrum_shapes():
        if max(widths) <= max_width:
            design = np.stack([np.ones_like(shape), shape, RADII**-2], axis=1)
            solution, residual = nnls(design * weights[:, None], variances * weights)
            fits.append((residual, *solution[:2], *widths))
    return np.array(min(fits)[1:])


@cache
def _list_spectrum_shapes() -> list[tuple[tuple[float, float], np.ndarray]]:
    """Return candidate blur widths, each with the variances of the cosine coefficients."""
    candidates = [(a, b) for a, b in product(WIDTHS, repeat=2) if max(a / b, b / a) < 1.45]
    candidates += [widths for a in WIDTHS for widths in ((0, a), (a, 0))]  # scanned lines
    spectra = np.array([(0, 1, *widths) for widths in candidates], np.float32)
    shapes = np.vecdot(COSINES @ compute_patch_covariance(spectra, SIZE), COSINES)
    return list(zip(candidates, shapes, strict=True))
