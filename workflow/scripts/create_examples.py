from scenestats.io.files import write_arrays
from scenestats.models.serialization import load
from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.common.job import start_job
from scenestats.studies.restoration.examples import create_examples, sample_models, tabulate_prior

options = start_job(snakemake)
mrf, dataset = load(snakemake.input.mrf), ImageDataset.load(snakemake.input.dataset)
arrays = tabulate_prior() | create_examples(mrf) | sample_models(mrf, dataset, options["side"])
write_arrays(snakemake.output.arrays, **arrays)
