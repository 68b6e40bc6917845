from pathlib import Path

import pandas as pd

from scenestats.io.files import write_table, write_text
from scenestats.studies.common.claims import compare_with_published
from scenestats.studies.common.job import start_job
from scenestats.studies.common.report import render_report

start_job(snakemake)
inputs, page = snakemake.input, Path(snakemake.output.page)
comparison = None
if inputs.published:
    comparison = compare_with_published(*map(pd.read_csv, (inputs.evidence, *inputs.published)))
    write_table(snakemake.output.comparison[0], comparison)
run = page.parent
write_text(page, render_report(Path(inputs.template), run, run / "figures", comparison))
