from scenestats.io.files import write_arrays, write_table
from scenestats.models.serialization import load
from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.restoration.comparisons import compare_banks, compare_estimators
from scenestats.studies.restoration.experiments import read_crops

options = start_job(snakemake)
inputs, outputs, seed = snakemake.input, snakemake.output, int(snakemake.wildcards.seed)
mrf, dataset = load(inputs.mrf), ImageDataset.load(inputs.dataset)
tuning = read_crops(Source.load(inputs.tuning), "tuning", **options["tuning"])
test = read_crops(Source.load(inputs.test), "test", **options["bank_test"])
write_table(outputs.banks, compare_banks(mrf, load(inputs.ica), dataset, tuning, test, seed))
curves, filters = compare_estimators(mrf, dataset, tuning, test, seed, **options["race"])
write_table(outputs.curves, curves)
write_arrays(outputs.filters, **filters)
