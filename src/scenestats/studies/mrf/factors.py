"""A crossed design of the factors in which the paper's MRF and Roth and Black's differ."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scenestats.analysis.banks import (
    compute_shifted_correlations,
    compute_similarity,
    describe_filters,
)
from scenestats.models.contrastive import ContrastiveMRF
from scenestats.models.mrf import MRF
from scenestats.optimization.training import has_converged
from scenestats.potentials import StudentT
from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.mrf.config import CELLS, COMPARISON_SIZE, FACTORS, Cell

MAX_FILTER_COUNT = 24  # as in Roth and Black's 5×5 model
# Roth and Black's potential is log(1 + ½s²), with free norms.
POTENTIAL_OPTIONS: dict[str, Any] = dict(
    zip(FACTORS["potential"], ({}, {"potential": StudentT(2), "unit_norm": False}), strict=True)
)
ESTIMATORS = dict(zip(FACTORS["estimator"], (MRF, ContrastiveMRF), strict=True))


class CrossedResults(NamedTuple):
    filters: pd.DataFrame  # one row a filter; the variant is the name of the cell
    similarity: pd.DataFrame  # one row for each potential, whitening and compared fit
    banks: dict[str, np.ndarray]  # at COMPARISON_SIZE, by the name of the cell


def cross_factors(
    datasets: list[ImageDataset],
    references: list[np.ndarray],
    seed: int,
    *,
    sizes: list[int],
    unconstrained: dict[str, Any],
    **options: Any,
) -> CrossedResults:
    """Fit an MRF in each of ``CELLS`` at each size.

    ``datasets`` are the whitened and the raw images. A filter's ``likeness`` is its largest
    shifted correlation with the bank of its size among ``references``. With free norms, the
    held-out objective is too noisy for early stopping, so those fits run all the steps of
    ``unconstrained``, and its ``tol`` is applied once, to the whole curve.
    """

    def fit_cell(cell: Cell, size: int, stream: int) -> MRF:
        level = FACTORS["whitening"].index(cell.whitening)
        is_free = "unit_norm" in POTENTIAL_OPTIONS[cell.potential]
        model = ESTIMATORS[cell.estimator](
            filter_size=size,
            n_filters=min(size * size - 1, MAX_FILTER_COUNT),
            whiten="within" if level else True,
            random_state=np.random.default_rng([seed, stream]),
            **POTENTIAL_OPTIONS[cell.potential],
            **(options | unconstrained | {"tol": 0} if is_free else options),
        )
        model.fit(datasets[level])
        if is_free:
            losses = list(model.training_curve_[:, 1])
            model.converged_ = has_converged(losses, unconstrained["tol"])
        return model

    def compare_estimators() -> Iterator[dict[str, Any]]:
        """Compare an independent score-matched reference with two others and with CD."""
        for cell in CELLS:
            if ESTIMATORS[cell.estimator] is MRF:
                reference, repeated = (fit_cell(cell, COMPARISON_SIZE, i) for i in (1, 2))
                contrastive = cell._replace(estimator=FACTORS["estimator"][1])
                fits = {"same": examples[cell], "other": examples[contrastive], "again": repeated}
                for name, model in fits.items():
                    yield {"seed": seed, "setting": cell.setting, "fit": name} | {
                        "similarity": compute_similarity(reference.filters_, model.filters_),
                        "converged": reference.converged_ and model.converged_,
                    }

    models = {key: fit_cell(*key, 0) for key in product(CELLS, sizes)}
    examples = {cell: models[cell, COMPARISON_SIZE] for cell in CELLS}
    tables = []
    for (cell, size), model in models.items():
        table = describe_filters(model.filters_, model.weights_)
        for reference in references:
            if reference.shape[1] == size:
                table["likeness"] = compute_shifted_correlations(model.filters_, reference).max(1)
        labels = {"variant": cell.name, "model": "mrf", "size": size, "seed": seed}
        tables.append(table.assign(converged=model.converged_, **labels))
    banks = {cell.name: model.filters_ for cell, model in examples.items()}
    return CrossedResults(pd.concat(tables), pd.DataFrame(compare_estimators()), banks)
