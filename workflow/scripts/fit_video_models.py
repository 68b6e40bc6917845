from scenestats.studies.bubbles.experiments import VideoDataset, fit_video_models
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
source = Source.load(snakemake.input.listing)
video = VideoDataset(source, options.pop("size"), options.pop("keep_flat"))
results = fit_video_models(video, int(snakemake.wildcards.seed), **options)
results.save(snakemake.output.measures, snakemake.output.arrays)
