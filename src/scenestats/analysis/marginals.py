"""Histograms of filter responses, which compare a model's samples with images."""

from collections.abc import Sequence

import numpy as np

from scenestats.numerics.convolution import correlate

BIN_EDGES = np.linspace(-8, 8, 66)  # in standard deviations of the reference


def collect_responses(images: Sequence[np.ndarray], filters: np.ndarray) -> np.ndarray:
    """Return ``(K, n)``, the responses of ``filters`` at every valid position of ``images``."""
    return np.hstack([correlate(image, filters).reshape(len(filters), -1) for image in images])


def compute_histograms(
    responses: np.ndarray, reference: np.ndarray, pseudocount: float = 0
) -> np.ndarray:
    """Return the bin probabilities of each row of ``responses``, scaled as ``reference``'s row.

    The outer bins hold the tails.
    """
    scaled = (responses / reference.std(axis=1, keepdims=True)).clip(BIN_EDGES[0], BIN_EDGES[-1])
    counts = np.array([np.histogram(row, BIN_EDGES)[0] for row in scaled]) + pseudocount
    return counts / counts.sum(axis=1, keepdims=True)


def compute_divergence(responses: np.ndarray, reference: np.ndarray) -> float:
    """Return KL(reference ‖ responses) between their histograms in nats, averaged over the rows."""
    p, q = (compute_histograms(x, reference, pseudocount=0.5) for x in (reference, responses))
    return float((p * np.log(p / q)).sum(axis=1).mean())
