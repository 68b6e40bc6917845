from scenestats.io.files import write_arrays, write_table
from scenestats.io.foe import read_foe
from scenestats.models.serialization import load
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.mrf.experiments import fit_receptive_fields, tabulate_training_curves

options = start_job(snakemake)
models = [(load(path), labels) for path, labels in options["models"].items()]
first_seed = [(model, labels) for model, labels in models if labels["seed"] == 0]
write_table(snakemake.output.curves, tabulate_training_curves(models))
write_table(snakemake.output.gabors, fit_receptive_fields(first_seed))
for source, destination in zip(snakemake.input.exported, snakemake.output.exported, strict=True):
    load(source).save(destination)
for destination in snakemake.output.references:
    banks = (read_foe(path)[0] for path in Source.load(snakemake.input.foe).paths)
    write_arrays(destination, **{f"size_{bank.shape[1]}": bank for bank in banks})
