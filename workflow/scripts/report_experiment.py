from pathlib import Path

import yaml

from scenestats.io.files import write_text
from scenestats.studies.common.job import start_job
from scenestats.studies.common.provenance import collect_provenance
from scenestats.studies.common.report import render_page
from scenestats.studies.common.sources import Source
from scenestats.studies.experiments.report import collect_context

options = start_job(snakemake)
inputs, page = snakemake.input, Path(snakemake.output.page)
sources = {label: Source.load(inputs[key]) for key, label in options["sources"].items()}
provenance = collect_provenance(options["config"], [])
provenance["checksums"] = {label: source.checksums for label, source in sources.items()}
write_text(snakemake.output.provenance, yaml.safe_dump(provenance, sort_keys=False))
context = collect_context(page.parent, provenance)
write_text(page, render_page(Path(inputs.template), page.parent, Path(inputs.figures), **context))
