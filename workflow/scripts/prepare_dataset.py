from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.mrf.datasets import prepare_dataset

options = start_job(snakemake)
source = Source.load(snakemake.input.listing)
prepare_dataset(source, snakemake.wildcards.dataset, **options).save(snakemake.output.dataset)
