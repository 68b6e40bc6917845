from pathlib import Path

from scenestats.datasets.registry import download_dataset
from scenestats.studies.common.job import start_job

start_job(snakemake)
download_dataset(snakemake.wildcards.name, Path(snakemake.output.marker).parent)
