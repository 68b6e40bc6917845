from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.bubbles.dependency_experiments import measure_image_dependence
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
dataset, source = ImageDataset.load(snakemake.input.dataset), Source.load(snakemake.input.listing)
results = measure_image_dependence(dataset, source, int(snakemake.wildcards.seed), **options)
results.save(snakemake.output.measures, snakemake.output.arrays)
