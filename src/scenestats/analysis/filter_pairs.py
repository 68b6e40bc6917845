"""Fixed pairs of filters: steerable-pyramid filters for images, and gammatones for sound."""

import numpy as np
from scipy import signal

from scenestats.errors import InputError

SIDE = 28  # the smallest patch size that contains the steerable pairs
CARRIERS = (500, 700, 1500, 3000)  # Hz; the first is paired with each of the others
MAX_SECONDS = 120  # longer recordings are truncated


def create_steerable_pairs(side: int = SIDE) -> dict[str, np.ndarray]:
    """Pairs (2, side, side) from the finest band of Simoncelli's four-orientation pyramid."""
    from pyrtools import steerable_filters

    taps = steerable_filters("sp3_filters")
    bands = [
        signal.convolve2d(band.reshape(9, 9, order="F"), taps["lo0filt"])
        for band in taps["bfilts"].T
    ]

    def embed_band(band: int, shift: int) -> np.ndarray:
        padding = side - len(bands[band])
        return np.pad(bands[band], [(0, padding), (shift, padding - shift)]).astype(np.float32)

    partners = {"shifted 3 px": (0, 3), "shifted 11 px": (0, 11), "rotated 90°": (2, 0)}
    return {
        name: np.stack([embed_band(0, 0), embed_band(*placement)])
        for name, placement in partners.items()
    }


def compute_gammatone_responses(
    samples: np.ndarray, rate: int, name: str = "the sound"
) -> np.ndarray:
    """Responses (n, 4) at the ``CARRIERS``, each of unit variance, without digital silence."""
    samples, taps = samples[: MAX_SECONDS * rate], rate // 20
    if rate <= 2 * max(CARRIERS) or np.count_nonzero(np.diff(samples)) < rate / 2:
        raise InputError(
            f"{name} has {len(samples):,} samples at {rate} Hz; give at least half a second "
            f"that is not silent, at over {2 * max(CARRIERS)} Hz"
        )
    bank = (signal.gammatone(carrier, "fir", numtaps=taps, fs=rate)[0] for carrier in CARRIERS)
    responses = np.column_stack(
        [signal.oaconvolve(samples, kernel.astype(np.float32), "valid") for kernel in bank]
    )
    nonzero_counts = np.cumsum(samples != 0)
    responses = responses[nonzero_counts[taps - 1 :] - nonzero_counts[: 1 - taps] > taps // 2]
    return responses / responses.std(axis=0)
