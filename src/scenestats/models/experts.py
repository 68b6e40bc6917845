"""The options and the training that the MRF and score-matching ICA share."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import InstanceOf

from scenestats.errors import InputError
from scenestats.models.base import Estimator, FitResult, Shapes
from scenestats.models.options import BatchSize, LearningRate, StepCount, Tolerance
from scenestats.numerics.backend import Device, get_array_module, to_host
from scenestats.objectives.experts import compute_score_matching_loss, fit_experts
from scenestats.objectives.gradients import Objective
from scenestats.objectives.likelihood import maximise_likelihood
from scenestats.objectives.parameters import ExpertsConfig, ExpertsParameters, LearnedPotential
from scenestats.optimization.training import AdamConfig, ProgressCallback
from scenestats.potentials import LogCosh
from scenestats.potentials.base import Potential, check_potential
from scenestats.potentials.field import FieldEnergy
from scenestats.potentials.pooled import Pooled

WARM_START_STEPS = 200  # of score matching, before maximum likelihood


@dataclass(kw_only=True, eq=False)
class ProductOfExperts(Estimator):
    """An energy Σ_k α_k φ_k(s) of filter responses s, trained by Adam."""

    potential: Literal["logcosh", "student", "pooled"] | InstanceOf[Potential] = "logcosh"
    objective: Literal["score_matching", "likelihood"] = "score_matching"
    batch_size: BatchSize = 1000
    learning_rate: LearningRate = 0.02
    max_steps: StepCount = 6000
    tol: Tolerance = 5e-3
    unit_norm: bool = True
    learn_weights: bool = True
    device: Device = "cpu"
    weights_: np.ndarray = field(init=False, repr=False)
    gains_: np.ndarray = field(init=False, repr=False)
    precision_: float = field(init=False, repr=False)

    @property
    def potential_name(self) -> str:
        return self.potential if isinstance(self.potential, str) else type(self.potential).__name__

    def validate_options(self) -> None:
        super().validate_options()
        if isinstance(self.potential, Potential):
            check_potential(self.potential, order=3)
        if self._learns_gains or self.objective == "likelihood":
            options = self.get_params()
            for name, value in {"device": "cuda", "whiten": "within", "unit_norm": False}.items():
                if options[name] == value:
                    raise InputError(
                        f"{name}={value!r} is not supported with potential={self.potential_name!r} "
                        f"and objective={self.objective!r}; use its default"
                    )
        get_array_module(self.device)

    def validate_learned_attributes(self) -> None:
        super().validate_learned_attributes()
        if self._learns_gains and (self.gains_.min() < 0 or self.precision_ <= 0):
            raise InputError("gains_ must be non-negative, and precision_ positive")

    @property
    def _learns_gains(self) -> bool:
        return self.potential in ("student", "pooled")

    def _get_learned_shapes(self) -> Shapes:
        shapes = super()._get_learned_shapes() | {"weights_": ("n_filters",)}
        if self._learns_gains:
            shapes["gains_"] = ("n_filters",) * (2 if self.potential == "pooled" else 1)
            shapes["precision_"] = ()
        return shapes

    def _get_initial_potential(self) -> Potential | LearnedPotential:
        return LogCosh() if self.potential == "logcosh" else self.potential

    def _create_energy(self, filters: np.ndarray) -> FieldEnergy:
        """Return the fitted energy, given its filters ``(K, [channels,] s, s)``."""
        if isinstance(potential := self._get_initial_potential(), Potential):
            return FieldEnergy(filters, self.weights_, potential)
        return FieldEnergy(filters, self.weights_, Pooled(self.gains_), float(self.precision_))

    def _get_objective(self, rng: np.random.Generator) -> Objective:
        return partial(compute_score_matching_loss, rng=rng)

    def _fit_experts(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        shape: tuple[int, ...],
        rng: np.random.Generator,
        *,
        total_weight: float,
        basis: np.ndarray | None = None,
        progress: ProgressCallback | None,
    ) -> FitResult:
        """Fit filters of ``shape`` to tiles ``(n, [channels,] rows, columns)``."""
        config = ExpertsConfig(
            potential=self._get_initial_potential(),
            shape=shape,
            total_weight=total_weight if self.learn_weights else None,
            unit_norm=self.unit_norm,
            device=self.device,
        )
        parameters = ExpertsParameters(config, rng, basis)
        adam = AdamConfig(learning_rate=self.learning_rate, max_steps=self.max_steps, tol=self.tol)
        arguments = (parameters, self._get_objective(rng), train, held_out, self.batch_size)
        if self.objective == "score_matching":
            training = fit_experts(*arguments, adam, rng, progress)
        else:
            step_count = min(WARM_START_STEPS, 1 + self.max_steps // 5)
            warm_start = replace(adam, max_steps=step_count, tol=0, check_interval=step_count)
            fit_experts(*arguments, warm_start, rng)
            training = maximise_likelihood(parameters, train, held_out, adam, rng, progress)
        filters, weights, potential, precision = parameters.get_energy()
        learned: dict[str, object] = {"filters_": to_host(filters), "weights_": to_host(weights)}
        if isinstance(potential, Pooled):
            learned |= {"gains_": potential.gains, "precision_": precision}
        return training, learned
