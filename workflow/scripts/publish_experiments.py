from pathlib import Path

import yaml

from scenestats.studies.common.job import start_job
from scenestats.studies.common.publishing import publish_files

FIGURES = ("filters", "effects", "color", "color_frequency", "motion")
PATTERNS = ("summary.csv", "tests.csv", "figures/*.gif", *(f"figures/{n}.png" for n in FIGURES))

options = start_job(snakemake)
published = Path(options["destination"])
for name in options["names"]:
    source, destination = Path("results", name), published / "experiments" / name
    paths = [path for pattern in PATTERNS for path in source.glob(pattern)]
    files = sorted(path.relative_to(source).as_posix() for path in paths)
    provenance = yaml.safe_load((source / "provenance.yaml").read_bytes())
    publish_files(source, files, destination, destination / "provenance.yaml", provenance)
    print(f"Published {name} to {destination}")
