import yaml

from scenestats.io.files import write_text
from scenestats.studies.common.claims import write_verdicts
from scenestats.studies.common.job import start_job
from scenestats.studies.common.provenance import collect_provenance
from scenestats.studies.common.sources import Source

options = start_job(snakemake)
write_verdicts(snakemake.input.evidence, snakemake.output.evidence, snakemake.output.verdicts)
sources = [Source.load(snakemake.input[name]) for name in options["sources"]]
provenance = collect_provenance(options["config"], sources) | {"chapters": options["chapters"]}
write_text(snakemake.output.provenance, yaml.safe_dump(provenance, sort_keys=False))
