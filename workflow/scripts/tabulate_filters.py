from pathlib import Path

import pandas as pd

from scenestats.analysis.banks import tabulate_filters
from scenestats.io.files import write_table
from scenestats.models.serialization import load
from scenestats.studies.common.job import start_job

options = start_job(snakemake)
tables = []
for file in options["files"]:
    model = load(Path("results", snakemake.wildcards.run, file))
    table = tabulate_filters(model, options["view"])
    tables.append(table.assign(converged=model.converged_, file=file))
write_table(snakemake.output.table, pd.concat(tables))
