"""The record of the config, software and data of a run."""

import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_info

import scenestats
from scenestats.studies.common.fingerprints import fingerprint_package
from scenestats.studies.common.sources import Source

PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "scikit-image", "statsmodels", "snakemake")


def collect_provenance(config: Mapping[str, Any], sources: Iterable[Source]) -> dict[str, Any]:
    """Return the resolved config, the package versions, and hashes of the code and data."""
    versions = {"scenestats": scenestats.__version__, "python": platform.python_version()}
    blas = threadpool_info()[:1]  # its kernel changes the rounding, and so each fit's details
    return {
        "config": dict(config),
        "versions": versions | {name: version(name) for name in PACKAGES},
        "code": fingerprint_package(),
        "blas": [f"{b['internal_api']} {b['version']} {b.get('architecture', '')}" for b in blas],
        "checksums": {source.name: source.checksums for source in sources},
    }
