from pathlib import Path

import pandas as pd

from scenestats.io.files import write_table
from scenestats.models.serialization import load
from scenestats.plots.style import save_figures
from scenestats.studies.common.job import start_job
from scenestats.studies.experiments import figures, tables

options = start_job(snakemake)
inputs, outputs, labels = snakemake.input, snakemake.output, options["labels"]
view, min_r2 = options["view"], options["min_r2"]
gabors = tables.label_rows(map(pd.read_csv, inputs.tables), labels)
groups = tables.split_groups(gabors)
tests = tables.compare_groups(groups, labels.values(), min_r2)
write_table(outputs.gabors, gabors)
write_table(outputs.tests, tests)
write_table(outputs.summary, tables.summarise_groups(groups, min_r2))

run_directory = Path(outputs.gabors).parent
files = {group: table["file"].unique() for group, table in groups.items()}
models = {group: [load(run_directory / file) for file in files[group]] for group in groups}
save_figures(
    outputs.figures, figures.create_figures(models, groups, tests, view=view, min_r2=min_r2)
)
first_runs = {group.replace(", ", "_"): runs[0] for group, runs in models.items()}
figures.save_animations(first_runs, Path(outputs.figures), view)
