from scenestats.io.files import write_arrays, write_table
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.density.config import DensitySettings
from scenestats.studies.density.datasets import split_source
from scenestats.studies.density.experiments import run_experiments

options = start_job(snakemake)
settings = DensitySettings(**options["settings"])
size = max(settings.size, settings.patches.size, *settings.sweep.sizes)
split = split_source(Source.load(snakemake.input.listing), size, options["keep_flat"])
results = run_experiments(split, settings, int(snakemake.wildcards.seed))
for name in ("runs", "samples", "banks"):
    write_table(snakemake.output[name], getattr(results, name))
write_arrays(snakemake.output.pictures, **results.pictures)
