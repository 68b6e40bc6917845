from pathlib import Path

from scenestats.plots.style import save_figures
from scenestats.studies.common.drawing import create_chapter_figures
from scenestats.studies.common.job import start_job

start_job(snakemake)
params = snakemake.params
save_figures(params.destination, create_chapter_figures(params.chapter, Path(params.source)))
