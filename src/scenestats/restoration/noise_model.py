"""``NoiseModel``: the variance of an image's noise at each intensity, its spectrum and clipping."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenestats.numerics.noise_spectra import compute_adjacent_correlation


@dataclass(frozen=True)
class NoiseModel:
    """y = clip(x + σ_c(x) n), where n is stationary Gaussian noise and c is the channel.

    Intensities are on the scale of :func:`~scenestats.denoise`. ``str`` gives one line in the
    image's stored units.

    Attributes
    ----------
    intensities, variances : (channels, knots)
        The knots of each channel's piecewise linear σ_c²(x).
    sigma : (channels,)
        The root mean square of σ_c(x) over the image.
    spectra : (planes, 4)
        For each plane of n: the variance of its white part, the variance of its correlated part,
        and the vertical and horizontal width in pixels of the Gaussian blur that correlates it.
    is_opponent
        Whether those planes are brightness and two colour differences, or the channels.
    clip_range
        The bounds at which the noise is clipped, which are infinite where it is not.
    unit
        The stored value of an intensity of 1.
    """

    intensities: np.ndarray
    variances: np.ndarray
    sigma: np.ndarray
    spectra: np.ndarray
    is_opponent: bool = False
    clip_range: tuple[float, float] = (-np.inf, np.inf)
    unit: float = 1

    @classmethod
    def create_white(
        cls, sigma: float, channel_count: int, clip_range: tuple[float, float], unit: float = 1
    ) -> Self:
        """Return white Gaussian noise of standard deviation ``sigma`` in every channel."""
        ones = np.ones((channel_count, 1))
        arrays = ones * [0, 1], ones * [sigma**2] * [1, 1], sigma * ones[:, 0], ones * [1, 0, 0, 0]
        return cls(*arrays, channel_count == 3, clip_range, unit)

    @property
    def is_signal_dependent(self) -> bool:
        """Whether the variance of some channel depends on its intensity."""
        return bool(np.ptp(self.variances, axis=1).any())

    @property
    def correlation(self) -> np.ndarray:
        """The correlation of vertically and of horizontally adjacent pixels, ``(planes, 2)``."""
        return compute_adjacent_correlation(self.spectra)

    def get_variance(self, channel: int, intensity: np.ndarray | float) -> np.ndarray:
        """Return σ_c² at ``intensity``."""
        return np.interp(intensity, self.intensities[channel], self.variances[channel])

    def convert_unit(self, unit: float) -> Self:
        """Return the same noise in stored units, for integers whose maximum is ``unit``."""
        factor, (low, high) = self.unit / unit, self.clip_range
        # The bounds are stored values, which must equal the image's own float32 quotients.
        bounds = np.rint([self.unit * low, self.unit * high]).astype(np.float32) / np.float32(unit)
        return replace(
            self,
            intensities=factor * self.intensities,
            variances=factor**2 * self.variances,
            sigma=factor * self.sigma,
            clip_range=tuple(bounds.tolist()),
            unit=unit,
        )

    def describe(self, scale: float) -> str:
        """Return a one-line summary, with intensities multiplied by ``scale``."""

        def format_values(values: np.ndarray) -> str:
            return "/".join(f"{float(f'{value:.3g}'):g}" for value in values)

        parts = [f"sigma {format_values(scale * self.sigma)}"]
        if self.is_signal_dependent:
            dark, bright = (scale * np.sqrt(self.variances[:, index]) for index in (0, -1))
            parts[0] += f" ({format_values(dark)} at the darkest intensity, "
            parts[0] += f"{format_values(bright)} at the brightest)"
        correlation = self.correlation.max(axis=1)
        parts.append(
            f"adjacent correlation {format_values(correlation.round(2))}"
            if correlation.any()
            else "white"
        )
        if bounds := [f"{scale * bound:.6g}" for bound in self.clip_range if np.isfinite(bound)]:
            parts.append(f"clipped at {' and '.join(bounds)}")
        return ", ".join(parts)

    def __str__(self) -> str:
        return self.describe(self.unit)
