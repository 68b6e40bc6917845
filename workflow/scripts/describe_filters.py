import pandas as pd

from scenestats.io.files import write_table
from scenestats.models.serialization import load
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.mrf.experiments import (
    describe_models,
    describe_null_banks,
    describe_receptive_fields,
    describe_references,
)

options = start_job(snakemake)
models = [(load(path), labels) for path, labels in options["models"].items()]
foe_paths = Source.load(snakemake.input.foe).paths if snakemake.input.get("foe") else []
references = describe_references(options["random_sizes"], int(snakemake.wildcards.seed), foe_paths)
fields = describe_receptive_fields(models, options["receptive_field_size"])
tables = [*describe_models(models), *describe_null_banks(models), *fields, *references]
write_table(snakemake.output.table, pd.concat(tables))
