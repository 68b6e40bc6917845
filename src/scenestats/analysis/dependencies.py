"""How one filter's response depends on another's, beyond their linear correlation."""

import numpy as np
from scipy import special

from scenestats.models.scale_mixture import GaussianScaleMixture

QUANTILE_COUNT = 16  # bins of equal count, for the mutual information
HISTOGRAM_LIMIT, BIN_COUNT = 3.0, 31  # the histograms span ± this many standard deviations


def decorrelate_pair(pair: np.ndarray) -> np.ndarray:
    """Standardise (n, 2), subtracting from column 1 its linear prediction from column 0.

    A Gaussian pair is then independent, so any remaining dependence is of higher order.
    Scales are estimated from quantiles (Gnanadesikan and Kettenring): with heavy tails, outliers
    dominate least squares and introduce a spurious linear dependence.
    """

    def estimate_std(values: np.ndarray) -> float:
        """A quantile estimate of the standard deviation, consistent for Gaussian ``values``."""
        return np.quantile(np.abs(values), 0.9) / special.ndtri(0.95)

    first, second = (column / estimate_std(column) for column in (pair - np.median(pair, axis=0)).T)
    sum_variance, difference_variance = (
        estimate_std(first + second) ** 2,
        estimate_std(first - second) ** 2,
    )
    second = second - first * (sum_variance - difference_variance) / (
        sum_variance + difference_variance
    )
    return np.column_stack([first, second / estimate_std(second)])


def measure_dependence(pair: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """Measure a pair of responses, (n, 2).

    ``correlation`` is that of the input. ``energy_correlation`` (of the squares) and the mutual
    ``information`` in bits are computed after :func:`decorrelate_pair`. ``shuffled`` is the mutual
    information after permuting one column, which estimates the bias.
    """
    decorrelated = decorrelate_pair(pair)
    first, second = (
        decorrelated.argsort(axis=0).argsort(axis=0).T * QUANTILE_COUNT // len(decorrelated)
    )
    return {
        "correlation": np.corrcoef(pair.T)[0, 1],
        "energy_correlation": np.corrcoef(decorrelated.T**2)[0, 1],
        "information": _compute_mutual_information(first, second),
        "shuffled": _compute_mutual_information(first, rng.permutation(second)),
    }


def compute_joint_histogram(pair: np.ndarray) -> np.ndarray:
    """Counts (31, 31) of the decorrelated pair; the first response runs along the columns."""
    first, second = decorrelate_pair(pair).T
    return np.histogram2d(second, first, BIN_COUNT, [(-HISTOGRAM_LIMIT, HISTOGRAM_LIMIT)] * 2)[0]


def select_most_dependent(responses: np.ndarray, count: int) -> np.ndarray:
    """Indices of the ``count`` columns of (n, filters) whose magnitudes correlate most.

    The first two are the most correlated pair; the rest are ranked by correlation with the first.
    """
    correlations = np.corrcoef(np.abs(responses).T)
    anchor = (correlations - np.eye(len(correlations))).max(axis=1).argmax()
    return np.argsort(-correlations[anchor])[:count]


def compute_mixture_gains(train: np.ndarray, held_out: np.ndarray) -> dict[str, float]:
    """Held-out log likelihood over independent marginals, in bits for each response.

    Both arrays are (n, filters). Each marginal is a scale mixture of its own, so the gain comes
    from dependence alone and not from heavy tails. The Gaussian has only the covariance.
    """
    filter_count = train.shape[1]
    marginals = sum(
        GaussianScaleMixture().fit(train[:, [i]]).score(held_out[:, [i]])
        for i in range(filter_count)
    )
    models = {
        "Gaussian": GaussianScaleMixture(n_scales=1),
        "discrete": GaussianScaleMixture(),
        "student": GaussianScaleMixture(mixing="student"),
    }
    return {
        name: (model.fit(train).score(held_out) - marginals) / filter_count / np.log(2)
        for name, model in models.items()
    }


def _compute_mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    counts = np.bincount(first * QUANTILE_COUNT + second, minlength=QUANTILE_COUNT**2)
    joint = counts.reshape(QUANTILE_COUNT, -1) / len(first)
    product = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return float(special.rel_entr(joint, product).sum() / np.log(2))
