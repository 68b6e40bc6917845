"""Gaussian scale mixtures: x = λu, with u ~ Normal(0, Q) and one scalar λ for the whole vector.

    p(x) = ∫ |2πλ²Q|^(−1/2) exp(−xᵀQ⁻¹x / 2λ²) ψ(λ) dλ

ψ is either discrete, or such that the precision 1/λ² is Gamma(ν/2, rate ν/2), which makes x
Student's t with ν degrees of freedom. Both are fitted by expectation-maximisation.
"""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy import linalg, optimize, special

from scenestats.errors import InputError, check_range
from scenestats.models.base import Estimator, Shapes
from scenestats.models.options import RandomState, StepCount, Tolerance
from scenestats.optimization.training import ProgressCallback, TrainingResult

MIN_VARIANCE = 1e-8  # of λ², relative to a mean of 1: exact zeros would have infinite density


@dataclass(kw_only=True, eq=False)
class GaussianScaleMixture(Estimator):
    """A zero-mean density for vectors of filter responses.

    Parameters
    ----------
    mixing : "discrete" or "student", the form of ψ.
    n_scales : how many values λ takes when it is discrete. With 1, x is Gaussian.
    max_steps : the maximum number of iterations of expectation-maximisation.
    tol : stop when an iteration gains less than this, in nats for each vector.
    random_state : the seed of ``sample``. The fit uses no random numbers.

    Attributes
    ----------
    covariance_ : (n_features, n_features), Q.
    scales_, weights_ : (n_scales,), the values of λ and their probabilities, if discrete.
    dof_ : ν, for Student's t.
    training_curve_ : (n_steps, 2), each iteration and minus the mean log likelihood after it.
    converged_ : bool
    """

    mixing: Literal["discrete", "student"] = "discrete"
    n_scales: Annotated[int, Field(ge=1, le=100)] = 8
    max_steps: StepCount = 1000
    tol: Tolerance = 1e-4

    @property
    def potential_name(self) -> str:
        return "scale mixture"

    def fit(
        self, X: ArrayLike, y: None = None, *, progress: ProgressCallback | None = None
    ) -> Self:
        """Fit responses of shape (n_samples, n_features)."""
        self.validate_options()
        x = _validate_responses(X)
        self.initialise_parameters(x)
        if np.linalg.matrix_rank(self.covariance_, rtol=1e-10, hermitian=True) < x.shape[1]:
            raise InputError(
                f"the {x.shape[1]} responses are linearly dependent over {len(x)} samples; "
                "give more samples, or leave out constant and repeated columns"
            )
        radii, curve = self._compute_radii(x), [-np.inf]
        for step in range(self.max_steps):
            self.update_parameters(x, radii=radii)
            radii = self._compute_radii(x)
            curve.append(self._compute_log_density(radii).mean())
            if progress:
                progress(step + 1, self.max_steps)
            if converged := bool(curve[-1] - curve[-2] < self.tol):
                break
        training = TrainingResult(np.array([(i, -c) for i, c in enumerate(curve)][1:]), converged)
        self._store_fit(training, self.get_learned_attributes())
        return self

    def initialise_parameters(self, x: np.ndarray) -> None:
        """Set the start of expectation-maximisation, from float64 responses."""
        self.covariance_ = x.T @ x / len(x)
        if self.mixing == "discrete":
            self.scales_ = np.geomspace(2, 0.1, self.n_scales)
            self.weights_ = np.full(self.n_scales, 1 / self.n_scales)

    def update_parameters(
        self, x: np.ndarray, shares: np.ndarray | float = 1, radii: np.ndarray | None = None
    ) -> None:
        """Run one iteration. For a discrete ψ, ``shares`` weights the rows and has a mean of 1."""
        radii = self._compute_radii(x) if radii is None else radii
        is_discrete = self.mixing == "discrete"
        precisions = (
            self._update_discrete(radii, shares) if is_discrete else self._update_student(radii)
        )
        self.covariance_ = (x.T * precisions) @ x / len(x)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The log density, in nats, of each row of (n_samples, n_features)."""
        self.check_fitted()
        x, size = _validate_responses(X), len(self.covariance_)
        if x.shape[1] != size:
            raise InputError(f"the responses have {x.shape[1]} columns; give {size}, as in the fit")
        return self._compute_log_density(self._compute_radii(x))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log density of the rows."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int, random_state: RandomState = None) -> np.ndarray:
        """Draw (n_samples, n_features), seeded by ``random_state`` or else by the model's own."""
        self.check_fitted()
        check_range("n_samples", n_samples, 1, 100_000_000)
        rng = self._create_rng(random_state)
        if self.mixing == "discrete":
            scales = rng.choice(self.scales_, n_samples, p=self.weights_)
        else:
            scales = rng.gamma(self.dof_ / 2, 2 / self.dof_, n_samples) ** -0.5
        root = np.linalg.cholesky(self.covariance_)
        return scales[:, None] * rng.standard_normal((n_samples, len(root))) @ root.T

    def _get_learned_shapes(self) -> Shapes:
        shapes: Shapes = {"covariance_": ("n_features", "n_features")}
        if self.mixing == "student":
            return shapes | {"dof_": ()}
        return shapes | dict.fromkeys(["scales_", "weights_"], ("n_scales",))

    def _compute_radii(self, x: np.ndarray) -> np.ndarray:
        """xᵀQ⁻¹x for each row."""
        root = np.linalg.cholesky(self.covariance_)
        return np.square(linalg.solve_triangular(root, x.T, lower=True)).sum(axis=0)

    def _compute_log_density(self, radii: np.ndarray) -> np.ndarray:
        if self.mixing == "discrete":
            radial = self._compute_posterior(radii)[1]
        else:
            radial = _compute_student_log_density(radii, self.dof_, len(self.covariance_))
        return radial - np.linalg.slogdet(2 * np.pi * self.covariance_)[1] / 2

    def _compute_posterior(self, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """p(λ | x), (n_scales, n_samples), and the log of its normaliser, (n_samples,)."""
        prior = np.log(self.weights_) - len(self.covariance_) * np.log(self.scales_)
        joint = prior[:, None] - np.outer(0.5 / self.scales_**2, radii)
        peak = joint.max(axis=0)
        joint = np.exp(np.maximum(joint - peak, -60))  # so that no scale loses all its weight
        total = joint.sum(axis=0)
        return joint / total, peak + np.log(total)

    def _update_discrete(self, radii: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
        """Refit ψ, with E[λ²] = 1, and return E[1/λ² | x]."""
        posterior = self._compute_posterior(radii)[0] * shares
        self.weights_ = posterior.mean(axis=1)
        variances = posterior @ radii / posterior.sum(axis=1)
        variances = np.maximum(variances / (self.weights_ @ variances), MIN_VARIANCE)
        self.scales_ = np.sqrt(variances)
        return (1 / variances) @ posterior

    def _update_student(self, radii: np.ndarray) -> np.ndarray:
        """Refit ν and return E[1/λ² | x], scaled to a mean of 1 for faster convergence."""
        size = len(self.covariance_)
        best = optimize.minimize_scalar(
            lambda log_dof: -_compute_student_log_density(radii, np.exp(log_dof), size).mean(),
            bounds=np.log([0.1, 1000]),
            options={"xatol": 1e-3},
        )
        self.dof_ = float(np.exp(best.x))
        precisions = 1 / (self.dof_ + radii)
        return precisions / precisions.mean()


def _compute_student_log_density(radii: np.ndarray, dof: float, size: int) -> np.ndarray:
    """The log density of Student's t, plus ½ log |2πQ|."""
    half = (dof + size) / 2
    constant = special.gammaln(half) - special.gammaln(dof / 2) - size / 2 * np.log(dof / 2)
    return constant - half * np.log1p(radii / dof)


def _validate_responses(X: ArrayLike) -> np.ndarray:
    try:
        x = np.asarray(X)
    except ValueError as error:
        raise InputError(
            "the responses must be a rectangular array (n_samples, n_features)"
        ) from error
    if x.ndim != 2 or x.size == 0 or x.dtype.kind not in "fiu":
        raise InputError(
            f"the responses have shape {x.shape} and type {x.dtype}; "
            "give numbers of shape (n_samples, n_features)"
        )
    if not np.isfinite(x).all():
        raise InputError("the responses hold NaN or infinity; leave those rows out")
    return x.astype(np.float64)
