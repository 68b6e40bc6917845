"""Two-sample tests that assume no equal variances. Samples are in units of the effect size."""

import numpy as np
from scipy import stats
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

SIGNIFICANCE_LEVEL = 0.05
MARGIN = 0.2  # standard deviations between filters: a smaller effect counts as equivalent


def run_welch_test(
    first: np.ndarray, second: np.ndarray, *, alpha: float, test_count: int = 1
) -> dict[str, float]:
    """Welch's test of two 1-D samples, and two one-sided tests of equivalence within ``MARGIN``.

    ``low`` to ``high`` is the 1 − ``alpha`` interval of the difference of means, and the
    corrected interval is Bonferroni's for ``test_count`` tests. A sample of one gives NaN.
    """
    test = CompareMeans(DescrStatsW(first), DescrStatsW(second))
    with np.errstate(divide="ignore", invalid="ignore"):
        t, p, _ = test.ttest_ind(usevar="unequal")
        low, high = test.tconfint_diff(alpha, usevar="unequal")
        corrected_low, corrected_high = test.tconfint_diff(alpha / test_count, usevar="unequal")
        p_equivalent = test.ttost_ind(-MARGIN, MARGIN, usevar="unequal")[0]
    return {
        "low": low,
        "high": high,
        "corrected_low": corrected_low,
        "corrected_high": corrected_high,
        "t": t,
        "p": p,
        "p_equivalent": p_equivalent,
    }


def run_hotelling_test(first: np.ndarray, second: np.ndarray, *, alpha: float) -> dict[str, float]:
    """Test two samples of 2-D vectors, each ``(n, 2)`` with n ≥ 3, for equal means.

    This is Hotelling's T² with Krishnamoorthy and Yu's degrees of freedom, which does not
    depend on the choice of axes. ``low`` to ``high`` is the range of the distance between the
    means over their 1 − ``alpha`` confidence ellipse.
    """
    samples = first, second
    difference = first.mean(0) - second.mean(0)
    covariances = [np.cov(sample.T) / len(sample) for sample in samples]
    total = covariances[0] + covariances[1]
    if np.linalg.matrix_rank(total, hermitian=True) < 2:
        return dict.fromkeys(("low", "high", "p"), np.nan)
    ratios = [np.linalg.solve(total, covariance) for covariance in covariances]
    dof = 6 / sum(
        (np.trace(ratio @ ratio) + np.trace(ratio) ** 2) / (len(sample) - 1)
        for ratio, sample in zip(ratios, samples, strict=True)
    )
    null_distribution = stats.f(2, dof - 1, scale=2 * dof / (dof - 1))
    p = null_distribution.sf(difference @ np.linalg.solve(total, difference))
    angles = np.linspace(0, 2 * np.pi, 720)
    circle = np.sqrt(null_distribution.isf(alpha)) * np.array([np.cos(angles), np.sin(angles)])
    distances = np.linalg.norm(difference[:, None] + np.linalg.cholesky(total) @ circle, axis=0)
    return {"low": distances.min() if p < alpha else 0.0, "high": distances.max(), "p": p}
