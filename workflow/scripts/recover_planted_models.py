from scenestats.studies.bubbles.experiments import recover_planted_models
from scenestats.studies.common.job import start_job

options = start_job(snakemake)
results = recover_planted_models(int(snakemake.wildcards.seed), **options)
results.save(snakemake.output.measures, snakemake.output.arrays)
