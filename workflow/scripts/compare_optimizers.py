from scenestats.studies.bubbles.experiments import VideoDataset, compare_optimizers
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
source = Source.load(snakemake.input.listing)
video = VideoDataset(source, options.pop("size"), options.pop("keep_flat"))
results = compare_optimizers(video, int(snakemake.wildcards.seed), **options)
results.save(snakemake.output.measures, snakemake.output.arrays)
