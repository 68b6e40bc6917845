from pathlib import Path

from scenestats.io.files import write_text
from scenestats.studies.common.job import start_job
from scenestats.studies.common.report import render_report

start_job(snakemake)
params = snakemake.params
page = render_report(Path(snakemake.input.template), Path(params.source), Path(params.figures))
write_text(params.page, page)
