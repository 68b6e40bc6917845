import pandas as pd

from scenestats.io.files import write_table
from scenestats.models.serialization import load
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
paths = Source.load(snakemake.input.listing).paths
result = load(snakemake.input.model).estimate_log_likelihood(paths)
write_table(snakemake.output.table, pd.DataFrame([result]).assign(file=options["file"]))
