"""One entry for each estimator. Importing this module imports none of them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from scenestats.models.base import Estimator


class EstimatorEntry(NamedTuple):
    kind: str  # the class name, which model files store
    module: str
    command: str  # its name in `scenestats fit` and in the config; empty if it has none
    label: str
    colour: str  # from Okabe and Ito's palette

    def get_class(self) -> "type[Estimator]":
        return resolve_name(f"{self.module}:{self.kind}")


ESTIMATORS = {
    kind: EstimatorEntry(kind, f"scenestats.models.{module}", *fields)
    for kind, module, *fields in [
        ("MRF", "mrf", "mrf", "MRF", "#D55E00"),
        ("FastICA", "fastica", "fastica", "FastICA", "#56B4E9"),
        ("ScoreMatchingICA", "ica", "ica", "Complete ICA", "#0072B2"),
        ("SparseCoding", "sparse_coding", "sparse-coding", "Sparse coding", "#E69F00"),
        ("TopographicICA", "bubbles", "tica", "Topographic ICA", "#CC79A7"),
        ("Bubbles", "bubbles", "bubbles", "Bubbles", "#009E73"),
        ("PatchMixture", "patch_mixture", "mixture", "Patch mixture", "#F0E442"),
        ("GaussianScaleMixture", "scale_mixture", "", "Scale mixture", "#808080"),
        ("DenoisingMRF", "denoising_mrf", "prior", "Denoising MRF", "#000000"),
    ]
}
COMMANDS = {entry.command: entry for entry in ESTIMATORS.values() if entry.command}


def find_entry(estimator_class: type) -> EstimatorEntry | None:
    """Return the entry of ``estimator_class``, or of its nearest registered base class."""
    names = (cls.__name__ for cls in estimator_class.__mro__)
    return next((ESTIMATORS[name] for name in names if name in ESTIMATORS), None)
