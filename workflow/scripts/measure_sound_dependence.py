from scenestats.studies.bubbles.dependency_experiments import measure_sound_dependence
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
paths = Source.load(snakemake.input.listing).paths
results = measure_sound_dependence(paths, int(snakemake.wildcards.seed), **options)
results.save(snakemake.output.measures, snakemake.output.arrays)
