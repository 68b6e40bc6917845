import pandas as pd

from scenestats.io.files import write_table
from scenestats.studies.common.job import start_job
from scenestats.studies.experiments.tables import label_rows

labels = start_job(snakemake)["labels"]
write_table(snakemake.output.table, label_rows(map(pd.read_csv, snakemake.input.tables), labels))
