"""Expand data sets, models, swept options and seeds into training jobs."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

Labels = dict[str, Any]  # the columns that identify something in a table


class Condition(NamedTuple):
    """An estimator with one value for each option."""

    kind: str  # the estimator's command name in the registry
    options: dict[str, Any]
    labels: Labels


class Fit(NamedTuple):
    """One training job."""

    kind: str
    options: dict[str, Any]  # including random_state
    dataset: str  # the name of the training data
    labels: Labels


def expand_sweep(kind: str, options: Mapping[str, Any], labels: Labels) -> Iterator[Condition]:
    """Yield each combination of the options that are lists. Their values join the labels."""
    swept = {name: value for name, value in options.items() if isinstance(value, list)}
    for values in product(*swept.values()):
        selected = dict(zip(swept, values, strict=True))
        yield Condition(kind, {**options, **selected}, labels | selected)


def expand_fits(
    datasets: Mapping[str, Labels], conditions: Iterable[Condition], seed_count: int
) -> Iterator[Fit]:
    """Yield a fit for each data set, condition and seed."""
    for dataset, (kind, options, labels), seed in product(datasets, conditions, range(seed_count)):
        all_labels = datasets[dataset] | labels | {"seed": seed}
        yield Fit(kind, options | {"random_state": seed}, dataset, all_labels)
