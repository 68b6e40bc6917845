from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.bubbles.dependency_experiments import fit_sparse_codes
from scenestats.studies.common.job import start_job

options = start_job(snakemake)
dataset = ImageDataset.load(snakemake.input.dataset)
results = fit_sparse_codes(dataset, int(snakemake.wildcards.seed), **options)
results.save(snakemake.output.measures, snakemake.output.arrays)
