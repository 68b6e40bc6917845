"""Time-series priors for a unit's scale, each with an exact likelihood.

Given the past, s(t) is Student's t with squared scale v(t). With d the unit's energy blended with
its neighbourhood's, d = (1 − w) s² + w h s², the priors are

    constant          v(t) = c
    moving average    v(t) = c + Σ_τ Φ(τ) d(t − τ),   τ ≥ 1
    autoregression    log v(t) = ω + a log v(t − 1) + b log(c + d(t − 1))

As in the bubbles cost, past energies stand in for the hidden causes. The initial half of each
sequence is only conditioned on: all three priors are fitted and scored on the second half.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, special


def _predict_constant(values: np.ndarray, energies: np.ndarray) -> np.ndarray:
    return np.full_like(energies[len(energies) // 2 :], values[0])


def _predict_moving_average(values: np.ndarray, energies: np.ndarray) -> np.ndarray:
    weights = linalg.convolution_matrix(np.exp(values[1:]), len(energies) - 1, "valid")
    return np.log(np.exp(values[0]) + weights @ energies[:-1])


def _predict_autoregression(values: np.ndarray, energies: np.ndarray) -> np.ndarray:
    floor, offset, memory, gain = np.exp(values[0]), values[1], np.tanh(values[2]), values[3]
    series = offset + gain * np.log(floor + energies[:-1])
    series[0] /= 1 - memory  # as if the initial frame had always been so
    for time in range(1, len(series)):
        series[time] += memory * series[time - 1]
    return series[len(energies) // 2 - 1 :]


# Each maps its free values and d, (frames, n), to log v for the second half of the frames.
PRIORS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "constant": _predict_constant,
    "moving average": _predict_moving_average,
    "autoregression": _predict_autoregression,
}


def sample_energy_series(
    responses: np.ndarray, h: np.ndarray, n: int, rng: np.random.Generator
) -> np.ndarray:
    """s² and h s², (2, frames, n), for random units of responses (n_sequences, frames, units)."""
    energies = np.square(responses)
    sequence, unit = rng.integers(len(responses), size=n), rng.integers(len(h), size=n)
    return np.array([e[sequence, :, unit].T for e in (energies, energies @ h.T)], np.float64)


@dataclass(frozen=True)
class SeriesPrior:
    kind: str
    values: np.ndarray  # logit w, log ν, then those of the kind

    @classmethod
    def fit(cls, kind: str, series: np.ndarray) -> "SeriesPrior":
        """Maximise the likelihood of the output of :func:`sample_energy_series`."""
        level, lags = np.log(series[0].mean()), series.shape[1] // 2
        start = {
            "constant": [level],
            "moving average": [level - 3, *np.linspace(-1.5, -3, lags)],
            "autoregression": [level - 3, 0, 0.5, 0.5],
        }[kind]
        initial = np.array([0, 2, *start])
        result = optimize.minimize(
            lambda values: -cls(kind, values).score(series),
            initial,
            method="L-BFGS-B",
            bounds=optimize.Bounds(initial - 8, initial + 8),
            options={"ftol": 1e-6},
        )
        return cls(kind, result.x)

    def score(self, series: np.ndarray) -> float:
        """The mean log density of a response given its past, in nats."""
        unit_energies, pooled = series
        blend, dof = special.expit(self.values[0]), np.exp(self.values[1])
        log_v = PRIORS[self.kind](self.values[2:], unit_energies + blend * (pooled - unit_energies))
        tail = np.log(
            1 + unit_energies[len(unit_energies) // 2 :] / dof * np.exp(-log_v.clip(-300))
        ).mean()
        constant = special.betaln(0.5, dof / 2) + np.log(dof) / 2
        return float(-constant - log_v.mean() / 2 - (dof + 1) / 2 * tail)
