from scenestats.io.files import write_arrays, write_table
from scenestats.io.foe import read_foe
from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.mrf.factors import cross_factors

options = start_job(snakemake)
inputs, outputs = snakemake.input, snakemake.output
datasets = [ImageDataset.load(path) for path in inputs.datasets]
references = [read_foe(path)[0] for path in Source.load(inputs.foe).paths]
results = cross_factors(datasets, references, int(snakemake.wildcards.seed), **options)
write_table(outputs.filters, results.filters)
write_table(outputs.similarity, results.similarity)
write_arrays(outputs.banks, **results.banks)
