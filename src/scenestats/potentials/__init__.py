"""Potentials φ(s) = −log p(s) + constant of filter responses s, with one module for each."""

from scenestats.potentials.base import Potential
from scenestats.potentials.laplace import Laplace
from scenestats.potentials.logcosh import LogCosh
from scenestats.potentials.student import StudentT

POTENTIALS: dict[str, Potential] = {
    "logcosh": LogCosh(),
    "laplace": Laplace(),
    "cauchy": StudentT(1),
    "student": StudentT(3),
}


def get_potential(potential: str | Potential) -> Potential:
    """Return the built-in potential of that name, or the given object."""
    return POTENTIALS[potential] if isinstance(potential, str) else potential
