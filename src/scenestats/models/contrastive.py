"""The Markov random field, learned by contrastive divergence."""

from functools import partial

import numpy as np

from scenestats.models.mrf import MRF
from scenestats.objectives.contrastive import compute_contrastive_divergence
from scenestats.objectives.gradients import Objective


class ContrastiveMRF(MRF):
    """:class:`~scenestats.MRF` with the contrastive-divergence gradient, and the same options.

    That gradient has no loss, so early stopping uses the held-out score-matching objective. The
    model is saved and loaded as an ``MRF``.
    """

    def _get_objective(self, rng: np.random.Generator) -> Objective:
        return partial(compute_contrastive_divergence, rng=rng)
